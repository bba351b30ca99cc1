package host

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"kubeplay/internal/cluster"
)

func TestRecentPodsReusesOnlyOwnLatestRead(t *testing.T) {
	var reads atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web", "namespace": "shop", "uid": "read %d"},
			"spec": {"nodeName": "node", "containers": [{"name": "main"}]},
			"status": {"phase": "Running", "containerStatuses": [{"name": "main", "state": {"running": {}}}]}}`, reads.Add(1))
	}))
	defer server.Close()
	pool := cluster.NewPool()
	recent := RecentPods{MaxAge: time.Hour}
	for _, step := range []struct {
		token string
		reuse bool
		want  string
	}{
		{token: "first", reuse: true, want: "read 1"},
		{token: "first", reuse: true, want: "read 1"},
		{token: "first", reuse: false, want: "read 2"},
		{token: "second", reuse: true, want: "read 3"},
		{token: "first", reuse: true, want: "read 2"},
	} {
		client, err := pool.Connect(t.Context(), cluster.Options{Host: server.URL, APIKey: step.token})
		if err != nil {
			t.Fatal(err)
		}
		c, current, err := recent.Find(t.Context(), client, Address{Namespace: "shop", Pod: "web"}, step.reuse)
		if err != nil || c.Name != "main" || string(current.UID) != step.want {
			t.Fatalf("%+v: got %v, %v and %v", step, c, current, err)
		}
	}
}
