//go:build integration

package predict

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"kubeplay/tests/rig/testcluster"
)

// change is one write to an object. kind is in lower case.
type change struct{ action, kind, namespace, name string }

// witness is a proxy to the cluster that notes what each request really changed. It relies on nothing that kubeplay reports.
type witness struct {
	url string

	mu sync.Mutex
	// writes counts the requests that were neither reads nor dry runs.
	writes  int
	changes []change
	// takenOver holds the objects whose last write only moved field ownership, which is the first half of an apply.
	takenOver map[change]bool
}

func startWitness(t *testing.T) *witness {
	t.Helper()
	w := &witness{takenOver: map[change]bool{}}
	w.url = testcluster.Front(t, w.serve)
	return w
}

// take returns what was written since its last call.
func (w *witness) take() (writes int, changes []change) {
	w.mu.Lock()
	defer w.mu.Unlock()
	writes = w.writes
	changes = w.changes
	w.writes = 0
	w.changes = nil
	return writes, changes
}

// storedObject is what the witness reads of an object.
type storedObject struct {
	Kind     string
	Metadata struct{ Namespace, Name, ResourceVersion string }
}

func (w *witness) serve(out http.ResponseWriter, r *http.Request, server http.Handler) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	isReview := strings.HasSuffix(r.URL.Path, "reviews")
	if r.Method == http.MethodGet || isReview || r.URL.Query().Has("dryRun") || bytes.Contains(body, []byte(`"dryRun":["All"]`)) {
		server.ServeHTTP(out, r)
		return
	}
	var before, after storedObject
	read := httptest.NewRecorder()
	if r.Method != http.MethodPost {
		server.ServeHTTP(read, httptest.NewRequestWithContext(r.Context(), http.MethodGet, strings.TrimSuffix(r.URL.Path, "/scale"), nil))
		_ = json.Unmarshal(read.Body.Bytes(), &before)
	}
	r.Header.Del("Accept-Encoding")
	written := httptest.NewRecorder()
	server.ServeHTTP(written, r)
	_ = json.Unmarshal(written.Body.Bytes(), &after)

	w.mu.Lock()
	w.writes++
	switch {
	case written.Code >= http.StatusBadRequest:
	case r.Method == http.MethodDelete:
		w.note("delete", before, false)
	case written.Code == http.StatusCreated:
		w.note("create", after, false)
	case before.Metadata.ResourceVersion != after.Metadata.ResourceVersion:
		w.note("update", before, bytes.Contains(body, []byte(`"/metadata/managedFields"`)))
	default:
		delete(w.takenOver, changeOf("update", before))
	}
	w.mu.Unlock()
	out.Header().Set("Content-Type", written.Header().Get("Content-Type"))
	out.WriteHeader(written.Code)
	_, _ = out.Write(written.Body.Bytes())
}

// note adds a change, unless it is to one of kubeplay's own records, or completes an apply that is noted already.
func (w *witness) note(action string, object storedObject, takesOver bool) {
	next := changeOf(action, object)
	isRecord := next.kind == "secret" && (next.name == setName || strings.HasPrefix(next.name, "sh.helm.release."))
	if !isRecord && !w.takenOver[next] {
		w.changes = append(w.changes, next)
	}
	w.takenOver[next] = takesOver
}

func changeOf(action string, object storedObject) change {
	return change{action: action, kind: strings.ToLower(object.Kind), namespace: object.Metadata.Namespace, name: object.Metadata.Name}
}
