package predict

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"

	"kubeplay/internal/base/nested"
)

// discover responds to the discovery API, with the kinds of the predicted CRDs.
// It asks for the plain form, to which every client falls back, and not for aggregated discovery.
func (o *Overlay) discover(c *call) (*http.Response, error) {
	definitions := o.state.where(func(k key) bool {
		return k.resource == crds && (c.resource.Group == "" || schema.ParseGroupResource(k.name).Group == c.resource.Group)
	})
	if len(definitions) == 0 {
		return c.forward()
	}
	document, err := c.fetch(acceptJSON)
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, err
	}
	keys := slices.SortedFunc(maps.Keys(definitions), func(a, b key) int { return cmp.Compare(a.name, b.name) })
	if c.resource.Group == "" {
		var groups metav1.APIGroupList
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(document, &groups); err != nil {
			return nil, err
		}
		for _, k := range keys {
			addGroup(&groups, definitions[k].outline())
		}
		return respond(c.request, http.StatusOK, groups)
	}

	var resources metav1.APIResourceList
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(document, &resources); err != nil {
		return nil, err
	}
	resources.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"}
	resources.GroupVersion = c.groupVersion().String()
	for _, k := range keys {
		resources.APIResources = slices.DeleteFunc(resources.APIResources, func(r metav1.APIResource) bool {
			plural, _, _ := strings.Cut(r.Name, "/")
			return plural+"."+c.resource.Group == k.name
		})
		resources.APIResources = append(resources.APIResources, resourcesOf(definitions[k].outline(), c.version)...)
	}
	if len(resources.APIResources) == 0 && err != nil {
		return nil, err
	}
	return respond(c.request, http.StatusOK, resources)
}

// outline returns a predicted CRD, or an empty mapping for a deleted one.
func (p prediction) outline() map[string]any {
	if p.object == nil {
		return map[string]any{}
	}
	return p.decode().Object
}

// servedVersion returns the entry of a CRD for one version, or nil if it does not serve that.
func servedVersion(crd map[string]any, name string) map[string]any {
	for _, entry := range nested.Maps(crd, "spec", "versions") {
		if entry["name"] == name && entry["served"] == true {
			return entry
		}
	}
	return nil
}

// addGroup adds the group and the served versions of a CRD to the list of groups.
func addGroup(groups *metav1.APIGroupList, crd map[string]any) {
	name := nested.Text(crd, "spec", "group")
	for _, entry := range nested.Maps(crd, "spec", "versions") {
		if entry["served"] != true {
			continue
		}
		i := slices.IndexFunc(groups.Groups, func(group metav1.APIGroup) bool { return group.Name == name })
		if i < 0 {
			i = len(groups.Groups)
			groups.Groups = append(groups.Groups, metav1.APIGroup{Name: name})
		}
		group := &groups.Groups[i]
		served := metav1.GroupVersionForDiscovery{Version: nested.Text(entry, "name")}
		served.GroupVersion = name + "/" + served.Version
		if !slices.Contains(group.Versions, served) {
			group.Versions = append(group.Versions, served)
		}
		slices.SortFunc(group.Versions, func(a, b metav1.GroupVersionForDiscovery) int {
			return version.CompareKubeAwareVersionStrings(b.Version, a.Version)
		})
		group.PreferredVersion = group.Versions[0]
	}
}

// resourcesOf returns the resource and the subresources that a CRD serves in one version.
func resourcesOf(crd map[string]any, versionName string) []metav1.APIResource {
	served := servedVersion(crd, versionName)
	if served == nil {
		return nil
	}
	main := metav1.APIResource{
		Name:         nested.Text(crd, "spec", "names", "plural"),
		SingularName: nested.Text(crd, "spec", "names", "singular"),
		Kind:         nested.Text(crd, "spec", "names", "kind"),
		Namespaced:   nested.Text(crd, "spec", "scope") == "Namespaced",
		Verbs:        []string{"delete", "deletecollection", "get", "list", "patch", "create", "update", "watch"},
	}
	main.ShortNames, _, _ = unstructured.NestedStringSlice(crd, "spec", "names", "shortNames")
	main.Categories, _, _ = unstructured.NestedStringSlice(crd, "spec", "names", "categories")
	resources := []metav1.APIResource{main}
	verbs := []string{"get", "patch", "update"}
	if nested.Value(served, "subresources", "status") != nil {
		status := metav1.APIResource{Name: main.Name + "/status", Kind: main.Kind, Namespaced: main.Namespaced, Verbs: verbs}
		resources = append(resources, status)
	}
	if nested.Value(served, "subresources", "scale") != nil {
		resources = append(resources, metav1.APIResource{
			Name: main.Name + "/scale", Group: "autoscaling", Version: "v1", Kind: "Scale", Namespaced: main.Namespaced, Verbs: verbs,
		})
	}
	return resources
}
