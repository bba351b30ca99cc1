package imageimport

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	imagev1 "github.com/openshift/api/image/v1"

	"kubeplay/internal/base/nested"
	"kubeplay/internal/openshift/internal/fakeapi"
)

func TestImport(t *testing.T) {
	for name, dryRun := range map[string]bool{"real run": false, "dry run": true} {
		t.Run(name, func(t *testing.T) {
			server := fakeapi.New(t, `kind: ImageStream, metadata: {name: web, namespace: shop, resourceVersion: '7'},
				spec: {tags: [{name: a, from: {kind: DockerImage, name: r.test/a}}, {name: b, from: {kind: DockerImage, name: r.test/b}}]},
				status: {tags: [{tag: a, items: [{dockerImageReference: old}]}]}`)
			server.Reply("POST /apis/image.openshift.io/v1/namespaces/shop/imagestreamimports", `kind: ImageStreamImport,
				spec: {images: [{to: {name: a}}, {to: {name: b}}]},
				status: {images: [{image: {dockerImageReference: new}}, {status: {message: not found}}]}`)
			importer := Importer{Client: server.Client, Namespace: "shop", All: true, DryRun: dryRun}
			outcome, err := importer.Import(t.Context(), Target{Stream: "web"})
			if err != nil {
				t.Fatal(err)
			}
			if outcome.Imported != 1 || !slices.Equal(outcome.Failures, []string{"tag b: not found"}) {
				t.Errorf("imported %d, with the failures %q", outcome.Imported, outcome.Failures)
			}
			if nested.Text(outcome.Before, "a", "image") != "old" || nested.Text(outcome.After, "a", "image") != "new" {
				t.Errorf("the tags went from %v to %v", outcome.Before, outcome.After)
			}
			if !nested.Bool(outcome.Response, "spec", "import") {
				t.Error("the response should show the request of a real run")
			}
			body := server.Writes()[0].Body
			if !strings.Contains(body, fmt.Sprintf(`"import":%t`, !dryRun)) || !strings.Contains(body, `"resourceVersion":"7"`) {
				t.Errorf("sent %s", body)
			}
		})
	}
}

func TestRecordResponseForRepository(t *testing.T) {
	response := fakeapi.Object(t, `spec: {repository: {from: {name: r.test/web}}}, status: {repository: {
		status: {status: Failure, message: denied}, additionalTags: [z], images: [{tag: a, image: {dockerImageReference: new}}]}}`)
	var outcome Outcome
	if err := outcome.recordResponse(response, &imagev1.ImageStream{}); err != nil {
		t.Fatal(err)
	}
	want := []string{"r.test/web: denied", "tag z: past the cluster's limit on tags in one import"}
	if outcome.Imported != 1 || !slices.Equal(outcome.Failures, want) || nested.Text(outcome.After, "a", "image") != "new" {
		t.Errorf("got %+v", outcome)
	}
}
