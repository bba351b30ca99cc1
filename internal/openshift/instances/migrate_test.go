package instances

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"kubeplay/internal/openshift/internal/fakeapi"
	"kubeplay/tests/rig/testvalue"
)

func instance(name, refs string) string {
	return fmt.Sprintf("kind: TemplateInstance, metadata: {name: %s, namespace: shop}, status: {objects: [%s]}", name, refs)
}

func TestMigrationPatch(t *testing.T) {
	for name, c := range map[string]struct{ refs, want string }{
		"no objects":      {"", "null"},
		"core kind":       {"{ref: {apiVersion: v1, kind: Service}}", "null"},
		"already grouped": {"{ref: {apiVersion: route.openshift.io/v1, kind: Route}}", "null"},
		"another group":   {"{ref: {apiVersion: serving.knative.dev/v1, kind: Route}}", "null"},
		"legacy version": {
			"{}, {ref: {apiVersion: v1, kind: Route}}",
			`[{"op":"test","path":"/status/objects/1/ref","value":{"apiVersion":"v1","kind":"Route"}},` +
				`{"op":"add","path":"/status/objects/1/ref/apiVersion","value":"route.openshift.io/v1"}]`,
		},
		"no version": {
			"{ref: {kind: Build}}",
			`[{"op":"test","path":"/status/objects/0/ref","value":{"kind":"Build"}},` +
				`{"op":"add","path":"/status/objects/0/ref/apiVersion","value":"build.openshift.io/v1"}]`,
		},
	} {
		if got := testvalue.JSON(t, migrationPatch(fakeapi.Object(t, instance("a", c.refs)))); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestRunSkipsDeletedAndStopsAtFailure(t *testing.T) {
	const (
		legacy = "{ref: {apiVersion: v1, kind: Route}}"
		root   = "/apis/template.openshift.io/v1/namespaces/shop/templateinstances/"
	)
	server := fakeapi.New(t, instance("current", ""), instance("deleted", legacy), instance("old", legacy),
		instance("forbidden", legacy), instance("unreached", legacy))
	server.Fail("PATCH "+root+"deleted/status", http.StatusNotFound)
	server.Reply("PATCH "+root+"old/status", instance("old", ""))
	server.Fail("PATCH "+root+"forbidden/status", http.StatusForbidden)

	changes, err := Migration{Client: server.Client}.Run(t.Context())
	testvalue.WantError(t, err, "Failed to migrate TemplateInstance shop/forbidden")
	if len(changes) != 1 || changes[0].Object.GetName() != "old" {
		t.Errorf("got%s", changes.Listed("the changes"))
	}
	var paths []string
	for _, write := range server.Writes() {
		paths = append(paths, write.Path)
	}
	if !slices.Equal(paths, []string{root + "deleted/status", root + "old/status", root + "forbidden/status"}) {
		t.Errorf("wrote to %q", paths)
	}
}
