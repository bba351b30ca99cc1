package helm

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"kubeplay/internal/helm/render"
)

// lampsText returns a CRD with more fields in its metadata and its spec.
func lampsText(metadata, spec string) string {
	return fmt.Sprintf("apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: lamps.a.test, %s}\n"+
		"spec: {group: a.test, names: {kind: Lamp, plural: lamps}, %s}\n", metadata, spec)
}

func lamps(t *testing.T, metadata, spec string) Object {
	t.Helper()
	return mustParse(t, lampsText(metadata, spec))[0]
}

func TestUpdatedCRD(t *testing.T) {
	webhook := func(more string) string {
		return "conversion: {strategy: Webhook, webhook: {clientConfig: {service: {name: a, namespace: b}, " + more + "}}}"
	}
	owned := func(manager, fields string) string {
		return "managedFields: [{manager: " + manager + ", fieldsV1: {" + fields + "}}]"
	}
	const ownsWebhook = `"f:conversion": {"f:webhook": {"f:clientConfig": {"f:caBundle": {}}}}`
	const ownsNamespace = `"f:conversion": {"f:webhook": {"f:clientConfig": {"f:service": {"f:namespace": {}}}}}`
	const ownsLabel = `"f:metadata": {"f:labels": {"f:a": {}}}`
	for name, c := range map[string]struct {
		liveMetadata, liveSpec, metadata, spec string
		same                                   bool
	}{
		"the server's defaults": {liveSpec: "conversion: {strategy: None}", spec: "preserveUnknownFields: false", same: true},
		"empty fields and a null default": {
			liveSpec: "versions: [{name: v1, schema: {openAPIV3Schema: {maximum: 1}}}]",
			spec:     "versions: [{name: v1, additionalPrinterColumns: [], schema: {openAPIV3Schema: {maximum: 1.0, default: null}}}]",
			same:     true,
		},
		"a removed field":            {liveSpec: "versions: [{name: v1, deprecated: true}]", spec: "versions: [{name: v1}]"},
		"a caBundle the chart omits": {liveSpec: webhook("caBundle: YQ=="), spec: webhook(""), same: true},
		"a blank caBundle":           {liveSpec: webhook("caBundle: YQ=="), spec: webhook("caBundle: Cg=="), same: true},
		"the chart's new caBundle":   {liveSpec: webhook("caBundle: YQ=="), spec: webhook("caBundle: Yg==")},
		"a caBundle injected over the chart's": {
			liveMetadata: owned("cainjector", `"f:spec": {`+ownsWebhook+"}"), liveSpec: webhook("caBundle: YQ=="),
			spec: webhook("caBundle: Yg=="), same: true,
		},
		"a service's namespace that a hook has filled in": {
			liveMetadata: owned("kubectl-patch", `"f:spec": {`+ownsNamespace+"}"), liveSpec: webhook(""),
			spec: strings.Replace(webhook(""), "namespace: b", "namespace: system", 1), same: true,
		},
		"the chart's new namespace": {
			liveMetadata: owned("helm", `"f:spec": {`+ownsNamespace+"}"), liveSpec: webhook(""),
			spec: strings.Replace(webhook(""), "namespace: b", "namespace: system", 1),
		},
		"an operator's webhook":      {liveMetadata: owned("operator", `"f:spec": {`+ownsWebhook+"}"), liveSpec: webhook(""), same: true},
		"an earlier chart's webhook": {liveMetadata: owned("helm", `"f:spec": {`+ownsWebhook+"}"), liveSpec: webhook("")},
		"a webhook from kubectl":     {liveMetadata: owned("kubectl", `"f:spec": {"f:group": {}, `+ownsWebhook+"}"), liveSpec: webhook("")},
		"someone's label":            {liveMetadata: "labels: {a: b}, " + owned("kubectl", ownsLabel), same: true},
		"an earlier chart's label":   {liveMetadata: "labels: {a: b}, " + owned("helm", ownsLabel)},
		"a new annotation":           {metadata: "annotations: {a: b}"},
		"the policy that keeps the CRD": {
			liveMetadata: "annotations: {helm.sh/resource-policy: keep}, " +
				owned("helm", `"f:metadata": {"f:annotations": {"f:helm.sh/resource-policy": {}}}`),
			same: true,
		},
		"a malformed spec": {spec: "versions: 3"},
	} {
		live := lamps(t, c.liveMetadata, c.liveSpec)
		if got := sameCRD(live, updatedCRD(live, lamps(t, c.metadata, c.spec))); got != c.same {
			t.Errorf("%s: same is %t", name, got)
		}
	}
}

func TestReadCRDDirectories(t *testing.T) {
	one := lampsText("", "scope: Cluster")
	other := lampsText("", "scope: Namespaced")
	for name, c := range map[string]struct{ top, a, b, wantFile, wantError string }{
		"the same in two subcharts":  {a: one, b: "---\n# Empty.\n---\n" + one, wantFile: "app/charts/a/crds/x.yaml"},
		"different in two subcharts": {a: one, b: other, wantError: "define the CRD lamps.a.test differently"},
		"the top chart decides":      {top: one, a: one, b: other, wantFile: "app/crds/x.yaml"},
		"a template":                 {top: "{{ if .Values.a }}\na: b", wantError: "app/crds/x.yaml has no YAML mapping as document 1"},
		"an old API version":         {top: strings.Replace(one, "/v1", "/v1beta1", 1), wantError: "only apiextensions.k8s.io/v1"},
		"a label that is a number":   {top: lampsText("labels: {version: 2}", ""), wantError: "labels that are not text"},
		"no name":                    {top: strings.Replace(one, "name: lamps.a.test,", "", 1), wantError: "without a name"},
	} {
		t.Run(name, func(t *testing.T) {
			chart, err := render.Job{Chart: chartOf(map[string]string{
				"crds/x.yaml": c.top, "charts/a/crds/x.yaml": c.a, "charts/b/crds/x.yaml": c.b,
				"charts/a/Chart.yaml": "{apiVersion: v2, name: a, version: 1.0.0}",
				"charts/b/Chart.yaml": "{apiVersion: v2, name: b, version: 1.0.0}",
			})}.Load()
			checkError(t, err, "")
			crds, _, err := readCRDDirectories(chart)
			if err == nil {
				err = crds[0].checkDefinitions()
			}
			checkError(t, err, c.wantError)
			if err == nil && (len(crds) != 1 || crds[0][0].file != c.wantFile) {
				t.Errorf("got %v", crds)
			}
		})
	}
}

func TestDecodeCRDFileKeepsTheLastLineFeed(t *testing.T) {
	objects, err := decodeCRDFile([]byte("text: |\n  a\n---\ntext: |\n  a\n"))
	texts := mapped(objects, func(object Object) string { return as[string](object.Object["text"]) })
	if err != nil || !slices.Equal(texts, []string{"a\n", "a\n"}) {
		t.Errorf("got %q and %v", texts, err)
	}
}

func TestObjection(t *testing.T) {
	source := crdSource{release: types.NamespacedName{Namespace: "prod", Name: "op"}, chart: "op", version: "1.9.0"}
	const release = "annotations: {meta.helm.sh/release-name: op, meta.helm.sh/release-namespace: %s}"
	for name, c := range map[string]struct{ metadata, versions, want string }{
		"no mark":                         {},
		"its own release":                 {metadata: fmt.Sprintf(release, "prod")},
		"another release":                 {metadata: fmt.Sprintf(release, "test"), want: "belongs to the release test/op"},
		"an owner":                        {metadata: "ownerReferences: [{kind: Addon, name: a}]", want: "belongs to Addon a"},
		"another tool":                    {metadata: "annotations: {argocd.argoproj.io/tracking-id: a}", want: "Argo CD"},
		"another release's later chart":   {metadata: "annotations: {kubeplay/crd-source: v1 test/op op 1.10.0}", want: "test/op wrote it"},
		"another release's earlier chart": {metadata: "annotations: {kubeplay/crd-source: v1 test/op op 1.8.0}"},
		"a later format":                  {metadata: "annotations: {kubeplay/crd-source: v2 other}", want: "a newer kubeplay"},
		"its own later chart":             {metadata: "annotations: {kubeplay/crd-source: v1 prod/op op 1.10.0}"},
		"a later version label":           {metadata: "labels: {app.kubernetes.io/version: v2.1.0}", want: "is newer"},
		"a later API version":             {versions: "{name: v2alpha1, served: true}, {name: v2, served: true}", want: "serves v2,"},
		"an earlier API version":          {versions: "{name: v1beta1, served: true}"},
	} {
		definition := lamps(t, "labels: {app.kubernetes.io/version: v2.0.0}", "versions: [{name: v1}]")
		got := source.objection(lamps(t, c.metadata, "versions: ["+c.versions+"]"), definition)
		if !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestObjectionToDroppedFields(t *testing.T) {
	source := crdSource{release: types.NamespacedName{Namespace: "prod", Name: "op"}, chart: "op", version: "1.0.0"}
	versions := func(fields string) string {
		return "versions: [{name: v1, schema: {openAPIV3Schema: {properties: {" + fields + "}}}}]"
	}
	for name, c := range map[string]struct {
		writer, fields, version string
		objects                 bool
	}{
		"another chart's field":        {writer: "prod/db db 1.0.0", fields: "b: {}", objects: true},
		"only a new field":             {writer: "prod/db db 1.0.0", fields: "a: {}, b: {}"},
		"a later version of the CRD":   {writer: "prod/db db 1.0.0", fields: "b: {}", version: "2.0.0"},
		"its own chart, since renamed": {writer: "prod/op db 1.0.0", fields: "b: {}"},
	} {
		live := lamps(t, "annotations: {app.kubernetes.io/version: 1.0.0, kubeplay/crd-source: v1 "+c.writer+"}", versions("a: {}"))
		got := source.objection(live, lamps(t, "annotations: {app.kubernetes.io/version: '"+c.version+"'}", versions(c.fields)))
		if (got != "") != c.objects {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestCheckVersionsInUse(t *testing.T) {
	live := lamps(t, "", "versions: [{name: v1, served: true}, {name: v2, served: true}]")
	definition := lamps(t, "", "versions: [{name: v1, served: false}, {name: v2, served: true}]")
	for version, want := range map[string]string{"v1": "stops serving v1, in which the deployed release has Lamp desk", "v2": ""} {
		deployed := mustParse(t, "{apiVersion: a.test/"+version+", kind: Lamp, metadata: {name: desk}}")
		checkError(t, checkVersionsInUse(live, definition, deployed), want)
	}
}

func TestCheckUsable(t *testing.T) {
	checkError(t, checkUsable(lamps(t, "", "")), "")
	checkError(t, checkUsable(lamps(t, `deletionTimestamp: "2024-01-01T00:00:00Z"`, "")), "is being deleted")
	conflicting := lampsText("", "") + `status: {conditions: [{type: NamesAccepted, status: "False", message: Lamp is in use}]}`
	checkError(t, checkUsable(mustParse(t, conflicting)[0]), "Lamp is in use")
}

func TestHasFields(t *testing.T) {
	published := mustParse(t, "properties: {list: {items: {properties: {a: {}}}}, metadata: {}}")[0].Object
	for wanted, want := range map[string]bool{
		"properties: {list: {items: {properties: {a: {}}}}}": true,
		"properties: {list: {items: {properties: {b: {}}}}}": false,
		"properties: {metadata: {properties: {name: {}}}}":   true,
	} {
		if got := hasFields(published, mustParse(t, wanted)[0].Object); got != want {
			t.Errorf("%s: got %t", wanted, got)
		}
	}
}
