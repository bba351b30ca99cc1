package helm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	utilversion "k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apimachinery/pkg/version"

	"kubeplay/internal/apply"
	"kubeplay/internal/base/nested"
)

// crdSourceAnnotation records who last wrote a CRD with UpdateCRDs, as "v1 NAMESPACE/RELEASE CHART VERSION".
// With it, two releases of different versions of a chart do not overwrite each other's CRDs in turn.
const crdSourceAnnotation = "kubeplay/crd-source"

// crdSourceFormat starts the value of crdSourceAnnotation. It is the version of that format.
const crdSourceFormat = "v1 "

// crdSource is the release and the chart that a CRD comes from.
type crdSource struct {
	release        types.NamespacedName
	chart, version string
}

func (s *Session) crdSourceOf(plan Plan, desired Desired) crdSource {
	release := types.NamespacedName{Namespace: s.namespace, Name: desired.Name}
	return crdSource{release: release, chart: plan.chart.Name(), version: plan.chart.Metadata.Version}
}

// stamp sets crdSourceAnnotation on a CRD.
func (s crdSource) stamp(crd Object) {
	value := crdSourceFormat + fmt.Sprint(s.release, " ", s.chart, " ", s.version)
	crd.SetAnnotations(labels.Merge(crd.GetAnnotations(), labels.Set{crdSourceAnnotation: value}))
}

// managerMarks are the labels and annotations by which other tools mark what they manage, and would write back.
var managerMarks = []struct{ key, tool string }{
	{"argocd.argoproj.io/tracking-id", "Argo CD"},
	{"argocd.argoproj.io/instance", "Argo CD"},
	{"helm.toolkit.fluxcd.io/name", "Flux"},
	{"kustomize.toolkit.fluxcd.io/name", "Flux"},
	{"olm.managed", "Operator Lifecycle Manager"},
	{"addonmanager.kubernetes.io/mode", "the cluster's addon manager"},
	{"applyset.kubernetes.io/part-of", "an ApplySet"},
	{"kapp.k14s.io/app", "kapp"},
}

// versionMarks are the labels and annotations in which projects give the version of their CRDs.
var versionMarks = []string{"app.kubernetes.io/version", "gateway.networking.k8s.io/bundle-version", "operator.prometheus.io/version"}

// markOf returns an object's label of a key, or else its annotation.
func markOf(object Object, key string) string {
	return cmp.Or(object.GetLabels()[key], object.GetAnnotations()[key])
}

// objection says why a live CRD is not this release's to overwrite: it is someone else's, or newer. It returns "" if it is.
func (s crdSource) objection(live, definition Object) string {
	if owner := ownerOf(live); owner != (types.NamespacedName{}) && owner != s.release && owner != ownerOf(definition) {
		return fmt.Sprintf("belongs to the release %s", owner)
	}
	if owners := live.GetOwnerReferences(); len(owners) > 0 {
		return fmt.Sprintf("belongs to %s %s", owners[0].Kind, owners[0].Name)
	}
	for _, mark := range managerMarks {
		if markOf(live, mark.key) != "" && markOf(definition, mark.key) == "" {
			return fmt.Sprintf("is managed by %s, as its %s shows", mark.tool, mark.key)
		}
	}
	source, isKnownFormat := strings.CutPrefix(live.GetAnnotations()[crdSourceAnnotation], crdSourceFormat)
	if source != "" && !isKnownFormat {
		return fmt.Sprintf("was written by a newer kubeplay, as its %s shows", crdSourceAnnotation)
	}
	last := strings.Fields(source)
	isShared := len(last) == 3 && last[0] != s.release.String()
	if isShared && last[1] == s.chart && isLater(last[2], s.version) {
		return fmt.Sprintf("is newer: the release %s wrote it from version %s of the chart", last[0], last[2])
	}
	isUpgrade := false
	for _, key := range versionMarks {
		if isLater(markOf(live, key), markOf(definition, key)) {
			return fmt.Sprintf("is newer: its %s is %s, and the chart's %s", key, markOf(live, key), markOf(definition, key))
		}
		isUpgrade = isUpgrade || isLater(markOf(definition, key), markOf(live, key))
	}
	// The versions of two charts cannot be compared, so the fields tell which has the older copy.
	if isShared && last[1] != s.chart && !isUpgrade && dropsFields(live, definition) {
		return fmt.Sprintf("has fields that the chart lacks, and the release %s wrote it from the chart %s", last[0], last[1])
	}
	for _, served := range servedVersions(live) {
		isAsLate := func(name string) bool { return version.CompareKubeAwareVersionStrings(name, served) >= 0 }
		if !slices.ContainsFunc(versionsOf(definition), isAsLate) {
			return fmt.Sprintf("is newer: it serves %s, which is later than every version in the chart", served)
		}
	}
	return ""
}

// dropsFields reports whether a definition lacks a field that the live CRD has in the same API version.
func dropsFields(live, definition Object) bool {
	schemaOf := func(entry map[string]any) map[string]any { return nested.Map(entry, "schema", "openAPIV3Schema") }
	for _, before := range nested.Maps(live.Object, "spec", "versions") {
		for _, after := range nested.Maps(definition.Object, "spec", "versions") {
			if nested.Text(before, "name") == nested.Text(after, "name") && !hasFields(schemaOf(after), schemaOf(before)) {
				return true
			}
		}
	}
	return false
}

// isLater reports whether a and b are semantic versions, and a is the later one.
func isLater(a, b string) bool {
	first, firstErr := utilversion.ParseSemantic(a)
	second, secondErr := utilversion.ParseSemantic(b)
	return firstErr == nil && secondErr == nil && first.GreaterThan(second)
}

// versionsOf returns the names of a CRD's API versions.
func versionsOf(crd Object) []string {
	return mapped(nested.Maps(crd.Object, "spec", "versions"), func(entry map[string]any) string { return nested.Text(entry, "name") })
}

// servedVersions returns the names of the API versions that a CRD serves.
func servedVersions(crd Object) (names []string) {
	for _, entry := range nested.Maps(crd.Object, "spec", "versions") {
		if nested.Bool(entry, "served") {
			names = append(names, nested.Text(entry, "name"))
		}
	}
	return names
}

// checkDefinitions returns an error unless the chart defines a CRD in one way, and in a form that can be compared.
func (c chartCRD) checkDefinitions() error {
	for _, definition := range c {
		switch {
		case c.name() == "":
			return fmt.Errorf("%s has a CRD without a name", definition.file)
		case !hasCRDVersion(definition.object):
			return fmt.Errorf("%s has the CRD %s as %s, and only %s can be updated. Use a later chart, or set crds: install",
				definition.file, c.name(), definition.object.GetAPIVersion(), crdResource.GroupVersion())
		case len(c) > 1 && !sameSpec(c[0].object, definition.object):
			return fmt.Errorf("%s and %s define the CRD %s differently. Put only the one to use in the top chart's crds directory",
				c[0].file, definition.file, c.name())
		}
		for _, field := range []string{"labels", "annotations"} {
			// GetLabels and GetAnnotations return nothing for such a mapping, so an update would leave all of it out.
			if _, _, err := unstructured.NestedNullCoercingStringMap(definition.object.Object, "metadata", field); err != nil {
				return fmt.Errorf("%s gives the CRD %s %s that are not text. Quote their values", definition.file, c.name(), field)
			}
		}
	}
	return nil
}

// checkStoredVersions returns an error if a definition lacks a version in which the live CRD's objects may be stored.
func checkStoredVersions(live, definition Object) error {
	stored, _, _ := unstructured.NestedStringSlice(live.Object, "status", "storedVersions")
	dropped := slices.DeleteFunc(stored, func(name string) bool { return slices.Contains(versionsOf(definition), name) })
	if len(dropped) == 0 {
		return nil
	}
	return fmt.Errorf("the chart's CRD %s drops the stored version %s, whose objects could not be read any more. "+
		"With a chart that has the old and the new version, rewrite every %s in the new one, and then remove %[2]s from the CRD's "+
		"status.storedVersions", live.GetName(), strings.Join(dropped, " and "), definedKind(live).Kind)
}

// checkVersionsInUse returns an error if a definition stops serving the API version of one of the release's objects.
// Helm must read the deployed objects to upgrade or roll back, so the release would be stuck.
func checkVersionsInUse(live, definition Object, deployed []Object) error {
	for _, object := range deployed {
		kind := object.GroupVersionKind()
		if kind.GroupKind() == definedKind(live) && slices.Contains(servedVersions(live), kind.Version) &&
			!slices.Contains(servedVersions(definition), kind.Version) {
			return fmt.Errorf("the chart's CRD %s stops serving %s, in which the deployed release has %s, so Helm could not upgrade it. "+
				"First upgrade to a chart that still serves that version, and has the object in another one",
				live.GetName(), kind.Version, apply.Title(object))
		}
	}
	return nil
}

// checkUsable returns an error if a live CRD is being deleted, or cannot be served under its names.
func checkUsable(crd Object) error {
	if crd.GetDeletionTimestamp() != nil {
		return fmt.Errorf("the CRD %s is being deleted. Run the task again once it is gone", crd.GetName())
	}
	if condition := conditionOf(crd, "NamesAccepted"); condition["status"] == "False" {
		return fmt.Errorf("the names of the CRD %s conflict with another CRD of its group: %s. Rename or delete one of them",
			crd.GetName(), nested.Text(condition, "message"))
	}
	return nil
}

// conditionOf returns an object's condition of a type, or nil.
func conditionOf(object Object, conditionType string) map[string]any {
	for _, condition := range nested.Maps(object.Object, "status", "conditions") {
		if condition["type"] == conditionType {
			return condition
		}
	}
	return nil
}
