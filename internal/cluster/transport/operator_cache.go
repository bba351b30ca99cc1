package transport

import (
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The proxy of an Ansible operator serves reads from a cache, and marks them with "X-Cache: HIT". Such a response cannot be used:
// it may be stale, a list has no resourceVersion and no last page, and a watch of one object gets the object instead of events.
// The first request is still worth sending, because the proxy learns from it which objects to watch for their owner.

// resourcePath splits a path into its group and version, its namespace and resource, and its name.
var resourcePath = regexp.MustCompile(`^(/api/[^/]+|/apis/[^/]+/[^/]+)((?:/namespaces/[^/]+)??/[^/]+)(?:/([^/]+)(?:/status)?)?$`)

// bypassCache repeats a read that the operator's cache has served, in a form that the proxy forwards to the server.
// A get or a list becomes a list with a field selector, and a watch uses the older /watch/ path.
// If the server rejects that list as invalid or forbidden, bypassCache returns the cached response.
func (t *transport) bypassCache(original *call, cached outcome) (*http.Response, error) {
	match := resourcePath.FindStringSubmatch(original.request.URL.Path)
	if match == nil {
		return cached.response, nil
	}
	version := match[1]
	collection := match[2]
	name := match[3]
	request := original.request.Clone(original.request.Context())
	query := request.URL.Query()
	switch {
	case original.isStream():
		request.URL.Path = version + "/watch" + collection
	case name != "":
		request.URL.Path = version + collection
		request.Header.Set("Accept", "application/json")
		query.Set("fieldSelector", fields.OneTermEqualSelector("metadata.name", name).String())
	case query.Get("fieldSelector") == "":
		query.Set("fieldSelector", "metadata.name!=")
	default:
		query.Set("fieldSelector", query.Get("fieldSelector")+",metadata.name!=")
	}
	request.URL.RawPath = ""
	request.URL.RawQuery = query.Encode()

	fresh, err := t.do(&call{request: request})
	rejected := fresh.code == http.StatusBadRequest || fresh.code == http.StatusForbidden
	if err == nil && rejected && !original.isStream() {
		return cached.response, nil
	}
	_ = cached.response.Body.Close()
	if err == nil && name != "" && fresh.code == http.StatusOK {
		err = fresh.extractItem(collection[strings.LastIndex(collection, "/")+1:], name)
	}
	if err != nil {
		return nil, err
	}
	return t.explain(original, fresh)
}

// extractItem turns the response to a list into the response to a get: the item with this name, or a 404.
func (o *outcome) extractItem(resource, name string) error {
	var list unstructured.UnstructuredList
	if err := list.UnmarshalJSON(o.body); err != nil {
		return err
	}
	var content any
	if i := slices.IndexFunc(list.Items, func(item unstructured.Unstructured) bool { return item.GetName() == name }); i >= 0 {
		content = list.Items[i].Object
	} else {
		status := apierrors.NewNotFound(schema.GroupResource{Group: list.GroupVersionKind().Group, Resource: resource}, name).ErrStatus
		status.APIVersion = "v1"
		status.Kind = "Status"
		content = status
		o.code = http.StatusNotFound
		o.response.StatusCode = http.StatusNotFound
	}
	body, err := json.Marshal(content)
	o.setBody(body)
	return err
}
