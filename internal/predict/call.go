package predict

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"kubeplay/internal/cluster"
)

// call is a request to the API server, with its path taken apart.
type call struct {
	// key has an empty resource for a path that names none, and an empty name for a collection.
	key
	version, subresource string
	// root is "api" or "apis" for a path of the Kubernetes API.
	root string

	request *http.Request
	query   url.Values
	body    []byte
	next    http.RoundTripper
}

// newCall reads a request. server is the server's URL, whose path the request's path starts with.
func newCall(request *http.Request, next http.RoundTripper, server string) (*call, error) {
	base, err := url.Parse(server)
	if err != nil {
		return nil, err
	}
	c := &call{request: request, query: request.URL.Query(), next: next}
	c.parsePath(strings.TrimPrefix(request.URL.Path, base.Path))
	mayBeDryRun := c.query.Has("dryRun") || request.Method == http.MethodDelete
	if mayBeDryRun && request.Body != nil {
		defer request.Body.Close()
		c.body, err = io.ReadAll(request.Body)
	}
	return c, err
}

// parsePath takes apart a path such as /apis/apps/v1/namespaces/shop/deployments/web/scale.
func (c *call) parsePath(path string) {
	segments := strings.Split(strings.Trim(path, "/"), "/")
	take := func() string {
		if len(segments) == 0 {
			return ""
		}
		first := segments[0]
		segments = segments[1:]
		return first
	}
	switch root := take(); root {
	case "apis":
		c.root = root
		c.resource.Group = take()
	case "api":
		c.root = root
	default:
		return
	}
	c.version = take()
	if len(segments) > 2 && segments[0] == "namespaces" && segments[2] != "status" && segments[2] != "finalize" {
		c.namespace = segments[1]
		segments = segments[2:]
	}
	c.resource.Resource = take()
	c.name = take()
	c.subresource = strings.Join(segments, "/")
}

func (c *call) context() context.Context { return c.request.Context() }

func (c *call) groupVersion() schema.GroupVersion {
	return schema.GroupVersion{Group: c.resource.Group, Version: c.version}
}

// apiResource returns the call's resource in the form that a cluster.Client takes.
func (c *call) apiResource() cluster.Resource {
	return cluster.Resource{GroupVersionResource: c.resource.WithVersion(c.version), Namespaced: c.namespace != ""}
}

// isDiscovery reports whether the call asks for the API groups, or for the resources of one version of a group.
func (c *call) isDiscovery() bool {
	namesOnlyGroup := c.resource.Group != "" && c.version == ""
	return c.request.Method == http.MethodGet && c.root == "apis" && c.resource.Resource == "" && !namesOnlyGroup
}

// isRead reports whether the call gets an object or a list. A watch, a log or a stream is none.
func (c *call) isRead() bool {
	return c.request.Method == http.MethodGet && c.isAboutObjects() && c.query.Get("watch") != "true"
}

// isDryRun reports whether the call is the dry run of a write. A delete says so in its body.
func (c *call) isDryRun() bool {
	isDelete := c.request.Method == http.MethodDelete
	if isDelete && len(c.body) > 0 {
		var options metav1.DeleteOptions
		return c.isAboutObjects() && json.Unmarshal(c.body, &options) == nil && len(options.DryRun) > 0
	}
	return c.query.Has("dryRun") && (c.isAboutObjects() || c.subresource == "eviction")
}

// isAboutObjects reports whether the call is for objects, or for a subresource that is a part of one.
func (c *call) isAboutObjects() bool {
	return c.resource.Resource != "" && (c.subresource == "" || c.subresource == "status" || c.subresource == "scale")
}

// wantsMetadataOnly reports whether the caller asks for PartialObjectMetadata.
func (c *call) wantsMetadataOnly() bool {
	return strings.Contains(c.request.Header.Get("Accept"), "as=PartialObjectMetadata")
}

// forward sends the request to the server as it is.
func (c *call) forward() (*http.Response, error) {
	if c.body == nil {
		return c.next.RoundTrip(c.request)
	}
	request := c.request.Clone(c.context())
	request.Body = io.NopCloser(bytes.NewReader(c.body))
	return c.next.RoundTrip(request)
}

// fetch sends the request to the server with another Accept header, and decodes the response. A failure is a StatusError.
func (c *call) fetch(accept string) (map[string]any, error) {
	copied := *c
	copied.request = c.request.Clone(c.context())
	copied.request.Header.Set("Accept", accept)
	response, err := copied.forward()
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusBadRequest {
		failure := &apierrors.StatusError{}
		if err := json.Unmarshal(data, &failure.ErrStatus); err != nil {
			return nil, err
		}
		return nil, failure
	}
	var decoded map[string]any
	return decoded, utiljson.Unmarshal(data, &decoded)
}

// respond returns a response with a JSON body.
func respond(request *http.Request, code int, body any) (*http.Response, error) {
	data, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	return &http.Response{
		StatusCode:    code,
		Status:        http.StatusText(code),
		Header:        http.Header{"Content-Type": {"application/json"}},
		Body:          io.NopCloser(bytes.NewReader(data)),
		ContentLength: int64(len(data)),
		Request:       request,
	}, nil
}

// respondWithError turns a StatusError into the response that the server would send. It returns any other error as it is.
func respondWithError(request *http.Request, err error) (*http.Response, error) {
	failure, isStatus := errors.AsType[*apierrors.StatusError](err)
	if !isStatus {
		return nil, withoutURL(err)
	}
	status := failure.ErrStatus
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	return respond(request, int(status.Code), status)
}
