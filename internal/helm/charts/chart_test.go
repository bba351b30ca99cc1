package charts

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// parentChart returns a chart that depends on a chart in a sibling directory, which has not been fetched yet.
func parentChart(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	write(t, filepath.Join(dir, "child", "Chart.yaml"), "apiVersion: v2\nname: child\nversion: 1.0.0\n")
	write(t, filepath.Join(dir, "parent", "values.yaml"), "a: {b: 1}\n")
	return filepath.Dir(write(t, filepath.Join(dir, "parent", "Chart.yaml"),
		"apiVersion: v2\nname: parent\nversion: 1.0.0\ndependencies: [{name: child, version: 1.0.0, repository: 'file://../child'}]\n"))
}

func load(ctx context.Context, source Source) error {
	chart, err := Open(ctx, source)
	if err == nil {
		_, err = chart.Load()
	}
	return err
}

func TestOpenDryRunUpdatesDependenciesInACopy(t *testing.T) {
	dir := parentChart(t)
	if err := load(t.Context(), Source{Ref: dir, DependencyUpdate: true, DryRun: true}); err != nil {
		t.Fatal(err)
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 2 {
		t.Errorf("the directory now holds %v", entries)
	}
	wantError(t, load(t.Context(), Source{Ref: dir}), "missing in charts/ directory: child")
}

func TestOpenConcurrentDependencyUpdates(t *testing.T) {
	dir := parentChart(t)
	if err := load(t.Context(), Source{Ref: dir, DependencyUpdate: true}); err != nil {
		t.Fatal(err)
	}
	var tasks sync.WaitGroup
	for i := range 12 {
		tasks.Go(func() {
			if err := load(t.Context(), Source{Ref: dir, DependencyUpdate: i%3 > 0}); err != nil {
				t.Error(err)
			}
		})
	}
	tasks.Wait()
	if entries, _ := os.ReadDir(dir); fmt.Sprint(entries) != "[- Chart.lock - Chart.yaml d charts/ - values.yaml]" {
		t.Errorf("the directory now holds %v", entries)
	}
}

func TestLoadReturnsAFreshCopy(t *testing.T) {
	chart, err := Open(t.Context(), Source{Ref: parentChart(t), DependencyUpdate: true})
	if err != nil {
		t.Fatal(err)
	}
	for range 2 {
		loaded, err := chart.Load()
		if err != nil || len(loaded.Values) != 1 || len(loaded.Dependencies()) != 1 {
			t.Fatalf("got %+v, %v", loaded, err)
		}
		clear(loaded.Values)
		loaded.SetDependencies()
	}
}

func TestOpenErrorsHideCredentials(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasPrefix(r.URL.Path, "/empty/"):
			_, _ = io.WriteString(w, "apiVersion: v1\nentries: {}\n")
		case strings.HasPrefix(r.URL.Path, "/hanging/"), strings.HasPrefix(r.URL.Path, "/v2/"):
			<-r.Context().Done()
		default:
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer server.Close()
	host := server.Listener.Addr().String()
	address := "http://me:hunter2@" + host
	chart := func(more string) string {
		return filepath.Dir(write(t, filepath.Join(t.TempDir(), "Chart.yaml"), "apiVersion: v2\nname: a\nversion: 1.0.0\n"+more))
	}
	for want, source := range map[string]Source{
		`path "./absent" not found`:          {Ref: "./absent"},
		"repo absent not found":              {Ref: "absent/web"},
		"library charts are not installable": {Ref: chart("type: library")},
		"Chart.yaml file is missing":         {Ref: t.TempDir()},
		"malformed":                          {Ref: "web", RepoURL: "http://me:hunter2#@" + host},
		"401 Unauthorized":                   {Ref: address + "/web.tgz?token=hunter2"},
		"is not a valid chart repository":    {Ref: "web", RepoURL: address},
		`chart "web" not found`:              {Ref: "web", RepoURL: address + "/empty/"},
		"not a valid chart archive":          {Ref: address + "/empty/web.tgz"},
		"web.tgz timed out":                  {Ref: address + "/hanging/web.tgz", Timeout: 50 * time.Millisecond},
		"index.yaml : 401": {
			Ref: chart("dependencies: [{name: b, version: 1.x, repository: '" + address + "'}]"), DependencyUpdate: true,
		},
	} {
		wantError(t, load(t.Context(), source), want)
	}
	for _, ref := range []string{address + "/hanging/web.tgz", "oci://" + host + "/web"} {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(50*time.Millisecond, cancel)
		wantError(t, load(ctx, Source{Ref: ref, PlainHTTP: true}), "context canceled")
	}
	server.CloseClientConnections()
}

func TestPostRenderer(t *testing.T) {
	run := func(ctx context.Context, script string) (*bytes.Buffer, error) {
		renderer, err := PostRenderer(ctx, write(t, filepath.Join(t.TempDir(), "my renderer"), "#!/bin/sh\n"+script))
		if err != nil {
			t.Fatal(err)
		}
		return renderer.Run(bytes.NewBufferString("a"))
	}
	if output, err := run(t.Context(), "tr a b"); err != nil || output.String() != "b" {
		t.Errorf("got %q, %v", output, err)
	}
	_, err := run(t.Context(), "echo broken >&2; exit 3")
	wantError(t, err, "broken: exit status 3")
	_, err = run(t.Context(), "cat /dev/zero")
	wantError(t, err, "more than 64 MiB")
	_, err = run(t.Context(), "true")
	wantError(t, err, "empty output")
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err = run(ctx, "sleep 60; cat")
	wantError(t, err, "deadline exceeded")
	_, err = PostRenderer(t.Context(), "absent-renderer")
	wantError(t, err, "unable to find binary at absent-renderer")
}
