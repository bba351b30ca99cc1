package predict

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"kubeplay/internal/base/nested"
	"kubeplay/internal/cluster"
	"kubeplay/internal/predict/customresource"
)

// kindSchema says how the objects of one version of a resource are merged and validated.
type kindSchema struct {
	// crd is the kind's CRD as it would be. It is nil if there is none, or if the user may not read it.
	crd map[string]any
	// isCustom is set unless the kind is known to have no CRD.
	isCustom bool
	// predicted returns the schema of a CRD that differs from the server's. It is nil if the server knows the schema.
	predicted func() (*customresource.Schema, error)
	// parsed returns the schema in crd.
	parsed func() (*customresource.Schema, error)
	// published returns the server's OpenAPI for the kind's group and version.
	published func() *openAPI
}

// schemaOf returns the schema of a call's resource.
func (o *Overlay) schemaOf(c *call) *kindSchema {
	find := sync.OnceValue(func() *kindSchema { return o.findSchema(c) })
	cached, _ := o.schemas.LoadOrStore(c.resource.WithVersion(c.version), find)
	return cached.(func() *kindSchema)()
}

func (o *Overlay) findSchema(c *call) *kindSchema {
	ctx := live(c.context())
	s := &kindSchema{published: sync.OnceValue(func() *openAPI { return o.openAPIOf(ctx, c.groupVersion()) })}
	if cluster.IsBuiltIn(c.resource.Group) {
		return s
	}
	s.parsed = sync.OnceValues(func() (*customresource.Schema, error) { return customresource.Parse(s.crd, c.version) })
	p, _ := o.state.get(c.crdKey())
	if !p.isNew {
		definitions := o.client.Objects(cluster.Resource{GroupVersionResource: crds.WithVersion("v1")}, "")
		crd, err := definitions.Get(ctx, c.crdKey().name, metav1.GetOptions{})
		// Most of OpenShift's kinds are served by an API server of its own, and its ordinary users may not read CRDs.
		s.isCustom = err == nil || !apierrors.IsNotFound(err) && !strings.HasSuffix(c.resource.Group, ".openshift.io")
		if err == nil {
			s.crd = crd.Object
		}
	}
	if p.object == nil {
		return s
	}
	crd := p.decode().Object
	if !reflect.DeepEqual(servedVersion(crd, c.version), servedVersion(s.crd, c.version)) {
		s.predicted = s.parsed
	}
	s.crd = crd
	s.isCustom = true
	return s
}

// typeConverter returns the schema for server-side apply. Without one, as before Kubernetes 1.24, every list is atomic.
func (s *kindSchema) typeConverter() managedfields.TypeConverter {
	var converter managedfields.TypeConverter
	var err error
	if s.predicted == nil {
		converter, err = s.published().typeConverter()
	} else if predicted, parseErr := s.predicted(); parseErr == nil {
		converter, err = predicted.TypeConverter()
	}
	if converter == nil || err != nil {
		return managedfields.NewDeducedTypeConverter()
	}
	return converter
}

// mergeRules returns the rules for a strategic merge patch, or nil if the kind takes none.
func (s *kindSchema) mergeRules(kind schema.GroupVersionKind) strategicpatch.LookupPatchMeta {
	if s.isCustom {
		return nil
	}
	if typed, err := scheme.Scheme.New(kind); err == nil {
		rules, _ := strategicpatch.NewPatchMetaFromStruct(typed) // It fails only for what is no struct.
		return rules
	}
	models := s.published().models
	for _, model := range models {
		isKind := func(named map[string]any) bool { return named["group"] == kind.Group && named["kind"] == kind.Kind }
		if slices.ContainsFunc(nested.Maps(model.Extensions, "x-kubernetes-group-version-kind"), isKind) {
			return strategicpatch.PatchMetaFromOpenAPIV3{SchemaList: models, Schema: model}
		}
	}
	return nil
}

// openAPI holds the schemas that a server publishes for one version of a group. It has none if the server has no OpenAPI v3.
type openAPI struct {
	models map[string]*spec.Schema
	// typeConverter returns nil if there are no models.
	typeConverter func() (managedfields.TypeConverter, error)
}

// builtInOpenAPI caches the OpenAPI of built-in groups by server and path, for all tasks. It is slow to parse, and does not change.
var builtInOpenAPI sync.Map

// openAPIOf returns the server's OpenAPI for one version of a group.
func (o *Overlay) openAPIOf(ctx context.Context, gv schema.GroupVersion) *openAPI {
	path := "/openapi/v3/apis/" + gv.String()
	if gv.Group == "" {
		path = "/openapi/v3/api/" + gv.Version
	}
	id := [2]any{o.scope, path}
	if cached, found := builtInOpenAPI.Load(id); found {
		return cached.(*openAPI)
	}
	var document struct {
		Components struct{ Schemas map[string]*spec.Schema }
	}
	data, err := o.client.Typed().Discovery().RESTClient().Get().AbsPath(path).SetHeader("Accept", acceptJSON).DoRaw(ctx)
	if err == nil {
		err = json.Unmarshal(data, &document)
	}
	published := &openAPI{models: document.Components.Schemas}
	published.typeConverter = sync.OnceValues(func() (managedfields.TypeConverter, error) {
		if len(published.models) == 0 {
			return nil, nil
		}
		return managedfields.NewTypeConverter(published.models, false)
	})
	if cluster.IsBuiltIn(gv.Group) && err == nil {
		builtInOpenAPI.Store(id, published)
	}
	return published
}
