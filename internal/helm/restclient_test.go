package helm

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestConfirmWrite(t *testing.T) {
	const (
		revision      = `{"metadata": {"name": "sh.helm.release.v1.web.v1"}, "data": {"release": "ours"}}`
		otherRevision = `{"metadata": {"name": "sh.helm.release.v1.web.v1"}, "data": {"release": "theirs"}}`
		object        = `{"metadata": {"name": "web", "annotations": {"meta.helm.sh/release-name": "web"}}}`
		otherObject   = `{"metadata": {"name": "web"}}`
	)
	for _, test := range []struct {
		name, method, sent string
		status             int
		live               string
		want               bool
	}{
		{"deleted", http.MethodDelete, "{}", http.StatusNotFound, "{}", true},
		{"not deleted", http.MethodDelete, "{}", http.StatusOK, object, false},
		{"created", http.MethodPost, object, http.StatusOK, object, true},
		{"not created", http.MethodPost, otherObject, http.StatusNotFound, "{}", false},
		{"created by someone else", http.MethodPost, object, http.StatusOK, otherObject, false},
		{"our revision", http.MethodPut, revision, http.StatusOK, revision, true},
		{"another operation's revision", http.MethodPost, revision, http.StatusOK, otherRevision, false},
		{"a patch", http.MethodPatch, object, http.StatusOK, object, false},
	} {
		t.Run(test.name, func(t *testing.T) {
			var sent unstructured.Unstructured
			checkError(t, json.Unmarshal([]byte(test.sent), &sent.Object), "")
			live := &http.Response{StatusCode: test.status, Body: io.NopCloser(strings.NewReader(test.live))}
			if got := confirmWrite(live, test.method, &sent); got != test.want || got && live.StatusCode != http.StatusOK {
				t.Errorf("got %t with the status %d", got, live.StatusCode)
			}
		})
	}
}

func TestKeepOwnerReferences(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"metadata": {"ownerReferences": [{"name": "operator"}]}}`)
	}))
	defer server.Close()
	update, err := http.NewRequestWithContext(t.Context(), http.MethodPut, server.URL, strings.NewReader(`{"data": "new"}`))
	if err != nil {
		t.Fatal(err)
	}
	checkError(t, keepOwnerReferences(server.Client().Transport, update), "")
	body, _ := io.ReadAll(update.Body)
	if !strings.Contains(string(body), `"name":"operator"`) || !strings.Contains(string(body), `"data":"new"`) {
		t.Errorf("the update became %s", body)
	}
}
