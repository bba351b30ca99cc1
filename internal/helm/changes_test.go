package helm

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"kubeplay/internal/cluster"
)

// exchange is a request about a ConfigMap, and the server's response.
type exchange struct {
	method string
	status int
	body   string
}

func TestJournalKeepsTheNetChange(t *testing.T) {
	object := func(name, uid, value, annotations string) string {
		return fmt.Sprintf(`{"apiVersion": "v1", "kind": "ConfigMap", "data": {"key": %q},
			"metadata": {"name": %q, "uid": %q, "annotations": {%s}}}`, value, name, uid, annotations)
	}
	red := object("web", "1", "red", "")
	blue := object("web", "1", "blue", "")
	hook := object("web", "1", "red", `"helm.sh/hook": "pre-install"`)
	counted := object("web", "1", "red", `"deployment.kubernetes.io/revision": "2"`)
	read := exchange{"GET", 200, red}
	remove := exchange{"DELETE", 200, deletedStatus}
	for name, test := range map[string]struct {
		exchanges []exchange
		want      string
	}{
		"only read":              {[]exchange{read}, ""},
		"created":                {[]exchange{{"GET", 404, ""}, {"POST", 201, red}}, "create"},
		"created by an apply":    {[]exchange{{"PATCH", 201, red}}, "create"},
		"patched":                {[]exchange{read, {"PATCH", 200, blue}}, "update"},
		"patched with no effect": {[]exchange{read, {"PATCH", 200, red}}, ""},
		"rejected":               {[]exchange{read, {"PATCH", 422, "{}"}, {"DELETE", 403, "{}"}}, ""},
		"rolled back":            {[]exchange{read, {"PATCH", 200, blue}, {"GET", 200, blue}, {"PATCH", 200, red}}, ""},
		"created and cleaned up": {[]exchange{{"POST", 201, red}, remove}, ""},
		"deleted":                {[]exchange{read, remove}, "delete"},
		"gone with its owner":    {[]exchange{read, {"DELETE", 404, ""}}, "delete"},
		"gone before":            {[]exchange{read, {"GET", 404, ""}, {"DELETE", 404, ""}}, ""},
		"deleted and restored":   {[]exchange{read, remove, {"POST", 201, object("web", "2", "red", "")}}, "replace"},
		"a hook":                 {[]exchange{remove, {"POST", 201, hook}}, ""},
		"a stored revision":      {[]exchange{{"POST", 201, object(revisionPrefix+"web.v1", "1", "", "")}}, ""},
		"a controller's counter": {[]exchange{read, {"PUT", 200, counted}}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			var j journal
			for _, e := range test.exchanges {
				path := "/proxy/api/v1/namespaces/shop/configmaps"
				if e.method != http.MethodPost {
					path += "/web"
				}
				response := &http.Response{StatusCode: e.status, Body: io.NopCloser(strings.NewReader(e.body))}
				checkError(t, j.observe(httptest.NewRequestWithContext(t.Context(), e.method, path, nil), response), "")
				if body, _ := io.ReadAll(response.Body); string(body) != e.body {
					t.Errorf("the SDK would read %q", body)
				}
			}
			var actions []string
			for _, change := range j.netChanges() {
				switch {
				case change.Before == nil:
					actions = append(actions, "create")
				case change.After == nil:
					actions = append(actions, "delete")
				case change.Recreated():
					actions = append(actions, "replace")
				default:
					actions = append(actions, "update")
				}
			}
			if got := strings.Join(actions, " "); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestPreviewSendsOnlyDryRuns(t *testing.T) {
	preview := taskTransport{traffic: &traffic{}, client: &cluster.Client{}}
	preview.previewing.Store(true)
	for _, line := range []string{
		"POST /api/v1/namespaces",
		"PUT /api/v1/namespaces/shop/secrets/" + revisionPrefix + "web.v1",
		"DELETE /api/v1/namespaces/shop/configmaps/web?dryRun=All",
	} {
		method, path, _ := strings.Cut(line, " ")
		_, err := preview.RoundTrip(httptest.NewRequestWithContext(t.Context(), method, path, nil)) //nolint:bodyclose // There is none.
		checkError(t, err, "not a dry run")
	}
}
