package helm

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/kube"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/base/parallel"
)

// CRDPolicy says what happens to the crds directories of a chart and its enabled subcharts.
type CRDPolicy int

const (
	// InstallCRDs creates the missing CRDs in an install, as Helm does, and warns of those that differ from the chart's.
	InstallCRDs CRDPolicy = iota
	// UpdateCRDs creates and updates the CRDs, whether or not the release changes.
	UpdateCRDs
	// SkipCRDs ignores the directories.
	SkipCRDs
)

// crdFileObject is one object of a crds directory.
type crdFileObject struct {
	object Object
	// file is the path from the top chart's name on, such as shop/charts/db/crds/backups.yaml.
	file string
}

// chartCRD holds the definitions of one CRD. There are several if subcharts repeat it, and the top chart has none.
type chartCRD []crdFileObject

func (c chartCRD) name() string { return c[0].object.GetName() }

// readCRDDirectories returns the CRDs of a chart and its subcharts, and the other objects that their crds directories hold.
func readCRDDirectories(chart *chartv2.Chart) (crds []chartCRD, others []crdFileObject, err error) {
	isInTopChart := func(file string) bool { return strings.HasPrefix(file, chart.ChartFullPath()+"/crds/") }
	var definitions []crdFileObject
	files := chart.CRDObjects()
	decoded := make([][]Object, len(files))
	failures := make([]error, len(files))
	parallel.Each(len(files), concurrency, func(i int) { decoded[i], failures[i] = decodeCRDFile(files[i].File.Data) })
	for i, file := range files {
		if failures[i] != nil {
			return nil, nil, fmt.Errorf("%s %w", file.Filename, failures[i])
		}
		for _, object := range decoded[i] {
			if isCRD(object) {
				definitions = append(definitions, crdFileObject{object, file.Filename})
			} else {
				others = append(others, crdFileObject{object, file.Filename})
			}
		}
	}
	// The order of subcharts varies, and must not decide which definition is used.
	slices.SortStableFunc(definitions, func(a, b crdFileObject) int {
		return cmp.Or(cmp.Compare(a.object.GetName(), b.object.GetName()), cmp.Compare(a.file, b.file))
	})
	for _, definition := range definitions {
		if len(crds) == 0 || crds[len(crds)-1].name() != definition.object.GetName() {
			crds = append(crds, nil)
		}
		crds[len(crds)-1] = append(crds[len(crds)-1], definition)
	}
	for i, crd := range crds {
		if own := slices.DeleteFunc(slices.Clone(crd), func(d crdFileObject) bool { return !isInTopChart(d.file) }); len(own) > 0 {
			crds[i] = own
		}
	}
	return crds, others, nil
}

// decodeCRDFile reads a file as the SDK does when it creates the CRDs.
// The function Objects does not fit, since it drops the last line feed of a block scalar that ends a document.
func decodeCRDFile(data []byte) (objects []Object, err error) {
	const lookAhead = 4096
	decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(data), lookAhead)
	for number := 1; ; number++ {
		var document json.RawMessage
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		object := &unstructured.Unstructured{}
		if err != nil || len(document) > 0 && utiljson.Unmarshal(document, &object.Object) != nil {
			// The parser's error is left out, since it may quote a Secret.
			return nil, fmt.Errorf("has no YAML mapping as document %d; a file in crds must be UTF-8, and cannot be a template", number)
		}
		objects = append(objects, flattenList(object)...)
	}
}

func isCRD(object Object) bool { return isKind(object, crdResource.Kind+"."+crdResource.Group) }

// hasCRDVersion reports whether a CRD is written in the API version that this package reads and compares.
func hasCRDVersion(crd Object) bool {
	return crd.GetAPIVersion() == crdResource.GroupVersion().String()
}

// hasCRD reports whether a revision's templates give a CRD. The revision may be nil.
func hasCRD(r *Release, name string) bool {
	if r == nil {
		return false
	}
	objects, _ := Objects(r.Manifest) // Building them reports a manifest that cannot be read.
	return slices.ContainsFunc(objects, func(object Object) bool { return isCRD(object) && object.GetName() == name })
}

// readCRD reads a live CRD.
func (s *Session) readCRD(ctx context.Context, name string) liveRead {
	live, err := s.getter.crds.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return liveRead{}
	}
	return liveRead{object: live, err: err}
}

// warnOfStaleCRDs warns of the chart's CRDs that are missing or differ, unless the policy writes or ignores them. It is called
// after an operation, whose hooks may update them. deployed is the resulting revision, or nil if the operation failed.
func (s *Session) warnOfStaleCRDs(ctx context.Context, plan Plan, desired Desired, deployed *Release) {
	if desired.CRDs != InstallCRDs || ctx.Err() != nil {
		return
	}
	crds, _, err := readCRDDirectories(plan.chart)
	if err != nil {
		notice.Warn(ctx, "The chart's CRDs were not compared with the cluster's: %s.", err)
	}
	crds = slices.DeleteFunc(crds, func(crd chartCRD) bool {
		return crd.name() == "" || !hasCRDVersion(crd[0].object) || s.getter.journal.hasWritten(crd[0].object)
	})
	source := s.crdSourceOf(plan, desired)
	findings := make([]string, len(crds))
	parallel.Each(len(crds), concurrency, func(i int) {
		name := crds[i].name()
		live := s.readCRD(ctx, name)
		switch {
		case apierrors.IsForbidden(live.err): // Helm needs no permission to read CRDs.
		case live.err != nil:
			findings[i] = fmt.Sprintf("%s (could not be read: %s)", name, live.err)
		case live.object == nil && plan.Action == Install: // The install has failed, and says why.
		case live.object == nil:
			findings[i] = name + " (missing)"
		case ownerOf(live.object) == source.release && hasCRD(cmp.Or(deployed, plan.Last), name): // Its template decides.
		case slices.ContainsFunc(crds[i], func(d crdFileObject) bool { return s.isCurrent(ctx, source, live.object, d.object) }):
		default:
			findings[i] = fmt.Sprintf("%s (%s)", name, cmp.Or(source.objection(live.object, crds[i][0].object), "differs"))
		}
	})
	findings = slices.DeleteFunc(findings, func(finding string) bool { return finding == "" })
	if len(findings) > 0 {
		notice.Warn(ctx, "The cluster's CRDs are not those in the chart of the release %s, and Helm does not upgrade them: %s. "+
			"Set crds: update to apply the chart's, or skip_crds: true if they are managed elsewhere.", desired.Name, listTitles(findings))
	}
}

// isCurrent reports whether an update to the chart's definition would leave a live CRD as it is.
// A dry run confirms a difference, since an older server drops the fields that it does not know.
func (s *Session) isCurrent(ctx context.Context, source crdSource, live, definition Object) bool {
	updated := updatedCRD(live, definition)
	if sameCRD(live, updated) || source.objection(live, definition) != "" && sameSpec(live, updated) {
		return true
	}
	tried, err := s.sendCRD(ctx, Change{Before: live, After: updated}, metav1.DryRunAll)
	return err == nil && sameCRD(live, tried)
}

// sendCRD creates or replaces a CRD, and returns the server's response. A replace leaves no field that the chart has removed,
// and needs no last-applied annotation, for which many CRDs are too large.
func (s *Session) sendCRD(ctx context.Context, change Change, dryRun ...string) (Object, error) {
	if change.Before == nil {
		return s.getter.crds.Create(ctx, change.After, metav1.CreateOptions{FieldManager: kube.ManagedFieldsManager, DryRun: dryRun})
	}
	return s.getter.crds.Update(ctx, change.After, metav1.UpdateOptions{FieldManager: kube.ManagedFieldsManager, DryRun: dryRun})
}
