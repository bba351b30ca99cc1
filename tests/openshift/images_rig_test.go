//go:build integration && !nopods

package openshift

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/yaml"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testserver"
)

const (
	longAgo      = "2020-01-01T00:00:00Z"
	manifestType = "application/vnd.docker.distribution.manifest.v2+json"
	listType     = "application/vnd.docker.distribution.manifest.list.v2+json"
	// imageMetadata is a field of an Image, and takes its ID.
	imageMetadata = "dockerImageMetadata: {kind: DockerImage, apiVersion: '1.0', Id: '%s'}"
)

// imageRig is a real registry, and a view of the stand-in for OpenShift that lists only one test's objects,
// so that pruning everything affects no other test. In that view, objects are old unless they have the label young.
type imageRig struct {
	t             *testing.T
	ns, token     string
	api, registry *httptest.Server
	openShift     http.Handler
	storage       testserver.Registry
	// fault sees each request to either server first, and reports whether it has responded.
	fault func(w http.ResponseWriter, r *http.Request) bool

	digests map[string]string   // by the test's names for images
	content map[string][]string // the registry's paths that a pull of each image reads
	sizes   map[string]int      // of each manifest

	mu      sync.Mutex
	deleted []string // the path of each DELETE request
}

// newImageRig starts the two servers of an imageRig, in a fresh namespace.
func newImageRig(t *testing.T, fault func(w http.ResponseWriter, r *http.Request) bool) *imageRig {
	t.Helper()
	server := e2e.OpenShift(t)
	config, err := clientcmd.BuildConfigFromFlags("", server.Kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	rig := &imageRig{
		t:         t,
		ns:        testcluster.Namespace(t),
		token:     config.BearerToken,
		openShift: server.Config.Handler,
		storage:   testserver.StartRegistry(t, testserver.WithoutLogin),
		fault:     fault,
		digests:   map[string]string{},
		content:   map[string][]string{},
		sizes:     map[string]int{},
	}
	rig.api = httptest.NewTLSServer(http.HandlerFunc(rig.serveAPI))
	rig.registry = httptest.NewUnstartedServer(http.HandlerFunc(rig.serveRegistry))
	rig.registry.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	rig.registry.StartTLS()
	t.Cleanup(rig.api.Close)
	t.Cleanup(rig.registry.Close)
	return rig
}

// serveAPI passes a request to the stand-in as its administrator. It limits lists to this rig's objects, and backdates them.
func (g *imageRig) serveAPI(w http.ResponseWriter, r *http.Request) {
	if g.fault(w, r) {
		return
	}
	if r.Method == http.MethodDelete {
		g.record(r.URL.Path)
	}
	query := r.URL.Query()
	query.Set("labelSelector", "rig="+g.ns)
	r.URL.RawQuery = query.Encode()
	r.Header.Set("Authorization", "Bearer "+g.token)
	r.Header.Set("Accept", "application/json")
	r.Header.Del("Accept-Encoding")
	recorded := httptest.NewRecorder()
	g.openShift.ServeHTTP(recorded, r)
	body := recorded.Body.Bytes()
	var list unstructured.UnstructuredList
	if list.UnmarshalJSON(body) == nil && len(list.Items) > 0 {
		for _, item := range list.Items {
			if item.GetLabels()["young"] == "" {
				_ = unstructured.SetNestedField(item.Object, longAgo, "metadata", "creationTimestamp")
			}
		}
		body, _ = list.MarshalJSON()
	}
	maps.Copy(w.Header(), recorded.Header())
	w.Header().Del("Content-Length")
	w.WriteHeader(recorded.Code)
	_, _ = w.Write(body)
}

// serveRegistry passes a request to the registry, and adds what OpenShift's has: health checks, tokens and /admin/blobs.
func (g *imageRig) serveRegistry(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/healthz" || r.URL.Path == "/" || g.fault(w, r) {
		return
	}
	if !strings.HasPrefix(r.Header.Get("Authorization"), "Bearer pruner-") {
		http.Error(w, "who are you?", http.StatusUnauthorized)
		return
	}
	if r.Method == http.MethodDelete {
		g.record(r.URL.Path)
	}
	if hex, isBlob := strings.CutPrefix(r.URL.Path, "/admin/blobs/sha256:"); isBlob && r.Method == http.MethodDelete {
		if err := os.RemoveAll(filepath.Join(g.storage.Dir, "docker/registry/v2/blobs/sha256", hex[:2], hex)); err != nil {
			g.t.Error(err)
		}
		w.WriteHeader(http.StatusNoContent)
		return
	}
	g.storage.Handler.ServeHTTP(w, r)
}

// record notes the path of a DELETE request.
func (g *imageRig) record(path string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.deleted = append(g.deleted, path)
}

// call sends a request straight to a handler, bypassing serveAPI and serveRegistry.
func (g *imageRig) call(to http.Handler, method, path, mediaType string, body []byte) *httptest.ResponseRecorder {
	request := httptest.NewRequestWithContext(g.t.Context(), method, path, bytes.NewReader(body))
	recorded := httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer "+g.token)
	request.Header.Set("Content-Type", mediaType)
	request.Header["Accept"] = []string{"application/json", manifestType, listType}
	to.ServeHTTP(recorded, request)
	return recorded
}

// write is like call, but fails the test unless the request succeeds.
func (g *imageRig) write(to http.Handler, method, path, mediaType string, body []byte) *httptest.ResponseRecorder {
	response := g.call(to, method, path, mediaType, body)
	if response.Code >= http.StatusMultipleChoices {
		g.t.Errorf("%s %s: %d %s", method, path, response.Code, response.Body)
	}
	return response
}

// create stores an object, given as YAML with the variables of expand.
func (g *imageRig) create(text string) {
	var object unstructured.Unstructured
	if err := yaml.Unmarshal([]byte(g.expand(text)), &object.Object); err != nil {
		g.t.Errorf("%v in %s", err, text)
	}
	_ = unstructured.SetNestedField(object.Object, g.ns, "metadata", "labels", "rig")
	path := "/apis/" + object.GetAPIVersion()
	if object.GetAPIVersion() == "v1" {
		path = "/api/v1"
	}
	if object.GetKind() != "Image" {
		path += "/namespaces/" + g.ns
	}
	body, _ := object.MarshalJSON()
	g.write(g.openShift, http.MethodPost, path+"/"+strings.ToLower(object.GetKind())+"s", "application/json", body)
}

// expand replaces $NS with the namespace, $REPO with its path in the registry, and $name with that image's digest.
func (g *imageRig) expand(text string) string {
	words := map[string]string{"NS": g.ns, "REPO": g.registry.Listener.Addr().String() + "/" + g.ns}
	maps.Copy(words, g.digests)
	return os.Expand(text, func(name string) string { return words[name] })
}

func digestOf(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

// isSharedLayer reports whether a registry path names the layer that all images share.
func isSharedLayer(path string) bool { return strings.HasSuffix(path, digestOf([]byte("base"))) }

// push uploads an image with a layer of its own and one that all share, and creates its Image.
func (g *imageRig) push(stream, name string) {
	repository := "/v2/" + g.ns + "/" + stream
	var blobs []map[string]any
	for _, text := range []string{fmt.Sprintf(`{"author": "%s %s"}`, g.ns, name), "base", "layer of " + name} {
		digest := digestOf([]byte(text))
		upload := g.write(g.storage.Handler, http.MethodPost, repository+"/blobs/uploads/", "", nil).Header().Get("Location")
		g.write(g.storage.Handler, http.MethodPut, upload+"&digest="+digest, "application/octet-stream", []byte(text))
		blobs = append(blobs, map[string]any{"mediaType": "application/octet-stream", "digest": digest, "size": len(text)})
		g.content[name] = append(g.content[name], repository+"/blobs/"+digest)
	}
	fields := fmt.Sprintf(imageMetadata+", dockerImageLayers: [{name: '%s'}, {name: '%s'}]",
		blobs[0]["digest"], blobs[1]["digest"], blobs[2]["digest"])
	g.pushManifest(stream, name, map[string]any{"mediaType": manifestType, "config": blobs[0], "layers": blobs[1:]}, fields)
}

// pushList uploads the image child and a manifest list that refers to it, and creates their Images.
func (g *imageRig) pushList(stream, name, child string) {
	g.push(stream, child)
	entry := map[string]any{"mediaType": manifestType, "digest": g.digests[child], "size": g.sizes[child]}
	fields := fmt.Sprintf(imageMetadata+", dockerImageManifests: [{digest: '$%s'}]", "$"+name, child)
	g.pushManifest(stream, name, map[string]any{"mediaType": listType, "manifests": []any{entry}}, fields)
}

// pushManifest uploads a manifest, and creates its Image with the given extra YAML fields.
func (g *imageRig) pushManifest(stream, name string, manifest map[string]any, fields string) {
	manifest["schemaVersion"] = 2
	body, _ := json.Marshal(manifest)
	g.digests[name] = digestOf(body)
	g.sizes[name] = len(body)
	path := "/v2/" + g.ns + "/" + stream + "/manifests/" + g.digests[name]
	mediaType := fmt.Sprint(manifest["mediaType"])
	g.write(g.storage.Handler, http.MethodPut, path, mediaType, body)
	g.content[name] = append(g.content[name], path)
	labels := "{}"
	if name == "young" {
		labels = "{young: 'true'}"
	}
	g.create(fmt.Sprintf(`{apiVersion: image.openshift.io/v1, kind: Image,
 dockerImageReference: '$REPO/%s@$%s', dockerImageManifestMediaType: %s, %s,
 metadata: {name: '$%[2]s', labels: %[5]s, annotations: {openshift.io/image.managed: 'true'}}}`, stream, name, mediaType, fields, labels))
}

// stream creates an image stream that has one tag for each image, named after the image.
func (g *imageRig) stream(name string, images ...string) {
	g.create("{apiVersion: image.openshift.io/v1, kind: ImageStream, metadata: {name: " + name + "}}")
	g.tag(name, images...)
}

// tag replaces the tags in a stream's status, as pushes to the registry would.
func (g *imageRig) tag(stream string, images ...string) {
	status := fmt.Sprintf(`{"status": {"dockerImageRepository": "$REPO/%s", "tags": %s}}`, stream, tagsOf(images...))
	g.write(g.openShift, http.MethodPatch, "/apis/image.openshift.io/v1/namespaces/"+g.ns+"/imagestreams/"+stream+"/status",
		"application/merge-patch+json", []byte(g.expand(status)))
}

// tagsOf returns the JSON of status.tags for the images, with the variables of expand.
func tagsOf(images ...string) string {
	tags := make([]string, len(images))
	for i, image := range images {
		tags[i] = fmt.Sprintf(`{"tag": %q, "items": [{"image": "$%[1]s", "created": %q}]}`, image, longAgo)
	}
	return "[" + strings.Join(tags, ",") + "]"
}

// want checks the named images. If present is true, each must have its Image and all its content.
// Otherwise nothing may be left of it but the shared layer.
func (g *imageRig) want(present bool, names ...string) {
	g.t.Helper()
	for _, name := range names {
		code := g.call(g.openShift, http.MethodGet, "/apis/image.openshift.io/v1/images/"+g.digests[name], "", nil).Code
		if found := code == http.StatusOK; found != present {
			g.t.Errorf("the Image %s: status %d", name, code)
		}
		for _, path := range g.content[name] {
			if !present && isSharedLayer(path) {
				continue
			}
			hex := path[strings.LastIndex(path, ":")+1:]
			_, err := os.Stat(filepath.Join(g.storage.Dir, "docker/registry/v2/blobs/sha256", hex[:2], hex))
			onDisk := err == nil
			code := g.call(g.storage.Handler, http.MethodGet, path, "", nil).Code
			served := code == http.StatusOK
			if served != present || onDisk != present {
				g.t.Errorf("%s of %s: status %d, on disk: %t", path, name, code, onDisk)
			}
		}
	}
}

// play returns a play whose variables point at the rig's servers.
func (g *imageRig) play(file string) e2e.Play {
	return e2e.Play{File: file, Vars: map[string]any{
		"ns":       g.ns,
		"api":      g.api.URL,
		"registry": g.registry.URL,
		"digests":  g.digests,
		"ca":       e2e.TempFile(g.t, "ca.pem", string(e2e.OpenShift(g.t).CA())),
	}}
}
