package testopenshift

import (
	"net/http"
	"testing"

	imagev1 "github.com/openshift/api/image/v1"
)

func TestRegistriesFetch(t *testing.T) {
	known := registries{"quay.test/shop/web:1": "one", "plain.test/shop/web:1": "one"}
	for name, c := range map[string]struct {
		image    string
		insecure bool
		code     int32 // 0 for a success
	}{
		"found":               {image: "quay.test/shop/web:1"},
		"missing":             {image: "quay.test/shop/web:2", code: http.StatusNotFound},
		"malformed":           {image: "not a name", code: http.StatusBadRequest},
		"no certificate":      {image: "plain.test/shop/web:1", code: http.StatusInternalServerError},
		"insecure is allowed": {image: "plain.test/shop/web:1", insecure: true},
	} {
		got := known.fetch(c.image, imagev1.TagImportPolicy{Insecure: c.insecure})
		if got.Status.Code != c.code || (got.Image != nil) != (c.code == 0) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestRecordImportAddsARevisionOnlyForANewImage(t *testing.T) {
	const image = "quay.test/shop/web:1"
	stream := newStream("shop", "web")
	for _, content := range []string{"old", "old", "new"} {
		found := registries{image: content}.fetch(image, imagev1.TagImportPolicy{})
		recordImport(stream, imagev1.ImageImportSpec{}, found)
		if newest := newestImage(stream, "1"); newest == nil || newest.Image != found.Image.Name {
			t.Fatalf("after importing %q, the newest revision is %+v", content, newest)
		}
	}
	if revisions := historyOf(stream, "1").Items; len(stream.Spec.Tags) != 1 || len(revisions) != 2 {
		t.Errorf("got %d tags and %d revisions, want 1 and 2", len(stream.Spec.Tags), len(revisions))
	}
}
