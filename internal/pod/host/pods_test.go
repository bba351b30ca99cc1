package host

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"kubeplay/internal/cluster"
	"kubeplay/internal/pod"
)

var web = Address{Namespace: "shop", Pod: "web"}

const (
	running    = `{"running": {}}`
	terminated = `{"terminated": {"exitCode": 1}}`
)

// writePod responds with the pod web. Its resourceVersion is the number of the read.
func writePod(w http.ResponseWriter, read int32, uid, state string) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = fmt.Fprintf(w, `{"apiVersion": "v1", "kind": "Pod",
		"metadata": {"name": "web", "namespace": "shop", "resourceVersion": "%d", "uid": %q},
		"spec": {"nodeName": "node", "containers": [{"name": "main"}]},
		"status": {"phase": "Running", "containerStatuses": [{"name": "main", "state": %s}]}}`, read, uid, state)
}

// serveReads starts a server that numbers its requests from 1, and returns a function that connects to it with a token.
func serveReads(t *testing.T, respond func(w http.ResponseWriter, read int32)) (connect func(token string) *cluster.Client) {
	t.Helper()
	var reads atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { respond(w, reads.Add(1)) }))
	t.Cleanup(server.Close)
	pool := cluster.NewPool()
	return func(token string) *cluster.Client {
		client, err := pool.Connect(t.Context(), cluster.Options{Host: server.URL, APIKey: token})
		if err != nil {
			t.Fatal(err)
		}
		return client
	}
}

// readUsed returns the number of the read whose pod a command is given, or "" if there is an error.
func readUsed(t *testing.T, recent *RecentPods, client *cluster.Client, reuse Reuse) (read string) {
	t.Helper()
	err := recent.Use(t.Context(), client, web, reuse, func(_ context.Context, c pod.Container, current *corev1.Pod) {
		if current != nil && c.Name != "main" {
			t.Errorf("got the container %q", c.Name)
		}
		if current != nil {
			read = current.ResourceVersion
		}
	})
	if err != nil {
		return ""
	}
	return read
}

func TestRecentPodsReusesOnlyOwnLatestRead(t *testing.T) {
	connect := serveReads(t, func(w http.ResponseWriter, read int32) { writePod(w, read, "same", running) })
	recent := RecentPods{MaxAge: time.Hour, MaxAgeToVerify: time.Hour}
	for i, step := range []struct {
		token string
		reuse Reuse
		want  string
	}{
		{token: "first", reuse: Verify, want: "1"},
		{token: "first", reuse: Trust, want: "1"},
		{token: "first", reuse: Ignore, want: "2"},
		{token: "second", reuse: Trust, want: "3"},
		{token: "first", reuse: Verify, want: "2"},
		{token: "first", reuse: Trust, want: "4"},
	} {
		if got := readUsed(t, &recent, connect(step.token), step.reuse); got != step.want {
			t.Fatalf("step %d, %+v: got the pod of read %q", i, step, got)
		}
	}
	recent.MaxAgeToVerify = 0
	if got := readUsed(t, &recent, connect("first"), Verify); got != "5" {
		t.Errorf("a pod that is too old: got the pod of read %q, want a new read", got)
	}
}

func TestRecentPodsVerifiesWhileCommandRuns(t *testing.T) {
	const gone = "just been deleted"
	status := func(code int) func(http.ResponseWriter) { return func(w http.ResponseWriter) { w.WriteHeader(code) } }
	podWith := func(uid, state string) func(http.ResponseWriter) {
		return func(w http.ResponseWriter) { writePod(w, 2, uid, state) }
	}
	for name, c := range map[string]struct {
		respond       func(http.ResponseWriter)
		wantError     string
		wantCancelled bool
		// wantNext is the read that a later step is given.
		wantNext string
	}{
		"the same pod":           {respond: podWith("first", running), wantNext: "2"},
		"a container that ended": {respond: podWith("first", terminated), wantNext: "3"},
		"no permission":          {respond: status(http.StatusForbidden), wantNext: "3"},
		"a failed read":          {respond: status(http.StatusBadRequest), wantError: "could not be read", wantNext: "3"},
		"a deleted pod":          {respond: status(http.StatusNotFound), wantError: gone, wantCancelled: true, wantNext: "3"},
		"a successor":            {respond: podWith("second", running), wantError: gone, wantCancelled: true, wantNext: "2"},
		"a stopped successor":    {respond: podWith("second", terminated), wantError: gone, wantCancelled: true, wantNext: "3"},
	} {
		t.Run(name, func(t *testing.T) {
			started := make(chan struct{})
			client := serveReads(t, func(w http.ResponseWriter, read int32) {
				if read != 2 {
					writePod(w, read, "first", running)
					return
				}
				<-started
				c.respond(w)
			})("token")
			recent := RecentPods{MaxAge: time.Hour, MaxAgeToVerify: time.Hour}
			readUsed(t, &recent, client, Verify)

			patience := 100 * time.Millisecond
			if c.wantCancelled {
				patience = time.Minute
			}
			cancelled := false
			err := recent.Use(t.Context(), client, web, Verify, func(ctx context.Context, _ pod.Container, _ *corev1.Pod) {
				close(started)
				select {
				case <-ctx.Done():
					cancelled = true
				case <-time.After(patience):
				}
			})
			if (err != nil) != (c.wantError != "") || err != nil && !strings.Contains(err.Error(), c.wantError) {
				t.Errorf("got the error %v, want %q", err, c.wantError)
			}
			if cancelled != c.wantCancelled {
				t.Errorf("the command was cancelled: %t", cancelled)
			}
			if got := readUsed(t, &recent, client, Trust); got != c.wantNext {
				t.Errorf("a later step got the pod of read %q, want %q", got, c.wantNext)
			}
		})
	}
}
