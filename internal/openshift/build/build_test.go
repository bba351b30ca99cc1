package build

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"kubeplay/internal/apply"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/openshift/internal/fakeapi"
	"kubeplay/tests/rig/testvalue"
)

const apiRoot = "/apis/build.openshift.io/v1/namespaces/shop/"

// buildOf returns a Build of a BuildConfig, for fakeapi. status is the inside of a flow mapping.
func buildOf(config, name, status string) string {
	return fmt.Sprintf("kind: Build, metadata: {name: %s, namespace: shop, resourceVersion: '7', labels: {%s: %s}}, status: {%s}",
		name, configKey, config, status)
}

func builderFor(t *testing.T, server *fakeapi.Server, preview bool) Builder {
	t.Helper()
	builder, err := NewBuilder(t.Context(), server.Client, "shop", preview)
	if err != nil {
		t.Fatal(err)
	}
	return builder
}

func TestConfigOf(t *testing.T) {
	const label, annotation = "labels: {" + configKey + ": cut}", "annotations: {" + configKey + ": whole}"
	for name, c := range map[string]struct{ build, want string }{
		"status first":          {"metadata: {" + annotation + "}, status: {config: {name: web}}", "web"},
		"annotation over label": {"metadata: {" + label + ", " + annotation + "}", "whole"},
		"label alone":           {"metadata: {" + label + "}", "cut"},
		"no config":             {"kind: Build", ""},
	} {
		if got := ConfigOf(fakeapi.Object(t, c.build)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestStart(t *testing.T) {
	for kind, path := range map[string]string{"BuildConfig": "buildconfigs/web/instantiate", "Build": "builds/web/clone"} {
		t.Run(kind, func(t *testing.T) {
			server := fakeapi.New(t)
			server.Reply("POST "+apiRoot+path, "kind: Build, metadata: {name: web-2}, spec: {strategy: {sourceStrategy: {}}}")
			var log notice.Log
			overrides := Overrides{Env: []Variable{{"TOKEN", "hunter2"}}, NoCache: new(true)}
			change, err := builderFor(t, server, false).Start(notice.With(t.Context(), &log), Source{kind, "web"}, overrides)
			if err != nil {
				t.Fatal(err)
			}
			if change.Object.GetName() != "web-2" || !change.Changed || strings.Contains(testvalue.JSON(t, change.After), "hunter2") {
				t.Errorf("got %+v", change)
			}
			if warnings := log.Warnings(); len(warnings) != 1 || !strings.Contains(warnings[0], "not a Docker build") {
				t.Errorf("got the warnings %q", warnings)
			}
		})
	}
}

func TestStartPreviewOnlyChecksSource(t *testing.T) {
	server := fakeapi.New(t, "kind: BuildConfig, metadata: {name: web, namespace: shop}")
	builder := builderFor(t, server, true)
	change, err := builder.Start(t.Context(), Source{"BuildConfig", "web"}, Overrides{})
	if err != nil || !change.Changed || change.Object != nil || len(server.Writes()) > 0 {
		t.Errorf("got %+v, %v and the writes %v", change, err, server.Writes())
	}
	_, err = builder.Start(t.Context(), Source{"BuildConfig", "missing"}, Overrides{})
	testvalue.WantError(t, err, "Failed to instantiate BuildConfig shop/missing")
}

func TestBuildRequest(t *testing.T) {
	for name, c := range map[string]struct {
		overrides Overrides
		want      string
	}{
		"nothing":        {Overrides{}, `{}`},
		"environment":    {Overrides{Env: []Variable{{"A", "1"}}}, `{"env":[{"name":"A","value":"1"}]}`},
		"commit":         {Overrides{Commit: "abc"}, `{"revision":{"git":{"commit":"abc"}}}`},
		"explicit false": {Overrides{Incremental: new(false)}, `{"sourceStrategyOptions":{"incremental":false}}`},
		"Docker options": {
			Overrides{Arguments: []Variable{{"A", "1"}}, NoCache: new(true)},
			`{"dockerStrategyOptions":{"buildArgs":[{"name":"A","value":"1"}],"noCache":true}}`,
		},
	} {
		request := c.overrides.buildRequest("web").Object
		for _, always := range []string{"apiVersion", "kind", "metadata", "triggeredBy"} {
			delete(request, always)
		}
		if got := testvalue.JSON(t, request); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestCancel(t *testing.T) {
	config := Source{"BuildConfig", "web"}
	for name, c := range map[string]struct {
		source  Source
		phases  []string
		preview bool
		want    []string
	}{
		"a config's unfinished builds": {source: config, want: []string{"pending", "running"}},
		"only some phases":             {source: config, phases: []string{"Pending"}, want: []string{"pending"}},
		"one build":                    {source: Source{"Build", "other"}, want: []string{"other"}},
		"a finished build":             {source: Source{"Build", "complete"}},
		"preview":                      {source: config, preview: true, want: []string{"pending", "running"}},
	} {
		t.Run(name, func(t *testing.T) {
			server := fakeapi.New(t,
				buildOf("web", "complete", "phase: Complete"), buildOf("web", "pending", "phase: Pending"),
				buildOf("web", "running", "phase: Running"), buildOf("web", "stopping", "phase: Running, cancelled: true"),
				buildOf("db", "other", "phase: Running"))
			var wantWrites []fakeapi.Write
			for _, build := range c.want {
				path := apiRoot + "builds/" + build
				server.Reply("PATCH "+path, buildOf("web", build, "cancelled: true"))
				if !c.preview {
					const patch = `{"metadata":{"resourceVersion":"7"},"status":{"cancelled":true}}`
					wantWrites = append(wantWrites, fakeapi.Write{Method: http.MethodPatch, Path: path, Body: patch})
				}
			}
			changes, err := builderFor(t, server, c.preview).Cancel(t.Context(), c.source, c.phases)
			var got []string
			for _, change := range changes.Changed() {
				got = append(got, change.Object.GetName())
			}
			if err != nil || !slices.Equal(got, c.want) || !slices.Equal(server.Writes(), wantWrites) {
				t.Errorf("got %q, %v and the writes %v", got, err, server.Writes())
			}
		})
	}
}

func TestWaitZeroTimeout(t *testing.T) {
	failed := buildOf("web", "failed", "phase: Failed, reason: PushFailed, message: no space")
	pending := buildOf("web", "pending", "phase: Pending")
	builder := builderFor(t, fakeapi.New(t, failed, pending), false)
	wait := func(build string) error {
		return builder.Wait(t.Context(), apply.ChangeSet{{Resource: builder.builds, Object: fakeapi.Object(t, build)}}, 0, time.Second)
	}
	if err := wait(failed); err != nil {
		t.Errorf("a failed build has ended, but got %v", err)
	}
	testvalue.WantError(t, wait(pending), "Build shop/pending has not complete after 0 second(s)")
}

func TestFailure(t *testing.T) {
	if err := Failure(fakeapi.Object(t, buildOf("web", "a", "phase: Complete"))); err != nil {
		t.Error(err)
	}
	err := Failure(fakeapi.Object(t, buildOf("web", "a", "phase: Failed, message: no space")))
	testvalue.WantError(t, err, "Unexpected status for Build shop/a: Failed: no space")
}
