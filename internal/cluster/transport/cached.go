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

// The proxy of an Ansible operator answers reads from a cache. That may be stale, its lists have no version and no last
// page, and it answers the watch of one object with the object. The first request is still worth sending, since from it
// the proxy learns which objects to watch for their owner.

// cachedPath splits a path into its group and version, its namespace and resource, and its name.
var cachedPath = regexp.MustCompile(`^(/api/[^/]+|/apis/[^/]+/[^/]+)((?:/namespaces/[^/]+)??/[^/]+)(?:/([^/]+)(?:/status)?)?$`)

// pastCache repeats a read that the cache has answered, in a form that the proxy passes on: a list with a field
// selector, or a watch by its older path. If the server does not take that form, the cache's answer stands.
func (t *transport) pastCache(asked *call, cached outcome) (*http.Response, error) {
	path := cachedPath.FindStringSubmatch(asked.request.URL.Path)
	if path == nil {
		return cached.response, nil
	}
	version := path[1]
	collection := path[2]
	name := path[3]
	request := asked.request.Clone(asked.request.Context())
	query := request.URL.Query()
	switch {
	case asked.streams():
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
	fresh, err := t.exchange(&call{request: request})
	if err == nil && !asked.streams() && (fresh.code == http.StatusBadRequest || fresh.code == http.StatusForbidden) {
		return cached.response, nil
	}
	_ = cached.response.Body.Close()
	if err == nil && name != "" && fresh.code == http.StatusOK {
		err = fresh.pick(collection[strings.LastIndex(collection, "/")+1:], name)
	}
	if err != nil {
		return nil, err
	}
	return t.explain(asked, fresh)
}

// pick turns a list into the answer to a get.
func (o *outcome) pick(resource, name string) error {
	var list unstructured.UnstructuredList
	if err := list.UnmarshalJSON(o.body); err != nil {
		return err
	}
	var answer any
	if i := slices.IndexFunc(list.Items, func(item unstructured.Unstructured) bool { return item.GetName() == name }); i >= 0 {
		answer = list.Items[i].Object
	} else {
		status := apierrors.NewNotFound(schema.GroupResource{Group: list.GroupVersionKind().Group, Resource: resource}, name).ErrStatus
		status.APIVersion = "v1"
		status.Kind = "Status"
		answer = status
		o.code = http.StatusNotFound
		o.response.StatusCode = http.StatusNotFound
	}
	body, err := json.Marshal(answer)
	o.setBody(body)
	return err
}
