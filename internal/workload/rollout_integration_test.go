//go:build integration

package workload

import (
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"kubeplay/tests/rig/testfaults"
)

const (
	theirRestart = `{"spec":{"template":{"metadata":{"annotations":{"kubectl.kubernetes.io/restartedAt":"theirs"}}}}}`
	theirPause   = `{"spec":{"paused":true}}`
)

func TestApplyActionWritesOnceDespiteRacesAndLostResponses(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		action Action
		// Another client's patches, around our first write.
		before, after string
		lose          bool
		writes        int32
		says          string
	}{
		"a restart's response is lost":     {action: Restart, lose: true, writes: 1},
		"and another restart hides it":     {action: Restart, lose: true, after: theirRestart, writes: 1},
		"and a pause follows it":           {action: Restart, lose: true, after: theirPause, writes: 1},
		"another restart comes first":      {action: Restart, before: theirRestart, writes: 1},
		"a pause comes before the restart": {action: Restart, before: theirPause, says: "it is paused"},
		"a pause's response is lost":       {action: Pause, lose: true, writes: 1},
		"another pause comes first":        {action: Pause, before: theirPause},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var patches, writes atomic.Int32
			editor, object := deploymentBehind(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				if r.Method != http.MethodPatch {
					server.ServeHTTP(w, r)
					return
				}
				if patches.Add(1) == 1 {
					patchAsOtherClient(t, server, r, c.before)
				}
				response := httptest.NewRecorder()
				server.ServeHTTP(response, r)
				if response.Code == http.StatusOK && writes.Add(1) == 1 && c.lose {
					patchAsOtherClient(t, server, r, c.after)
					panic(http.ErrAbortHandler)
				}
				copyResponse(w, response)
			})

			change := editor.applyAction(t.Context(), object, c.action)
			changed := change.Changed
			err := change.Err
			if c.says == "" {
				testfaults.Must(t, err)
			} else if err == nil || !strings.Contains(err.Error(), c.says) {
				t.Errorf("got %v, want %q", err, c.says)
			}
			if writes.Load() != c.writes || changed != (c.writes > 0) {
				t.Errorf("%d writes, want %d; changed: %t", writes.Load(), c.writes, changed)
			}
		})
	}
}

// patchAsOtherClient sends a patch, if there is one, to the object of the request.
func patchAsOtherClient(t *testing.T, server http.Handler, r *http.Request, patch string) {
	t.Helper()
	if patch == "" {
		return
	}
	request := httptest.NewRequestWithContext(r.Context(), http.MethodPatch, r.URL.Path, strings.NewReader(patch))
	response := httptest.NewRecorder()
	request.Header.Set("Content-Type", "application/merge-patch+json")
	server.ServeHTTP(response, request)
	if response.Code != http.StatusOK {
		t.Errorf("the other client's patch was rejected: %s", response.Body)
	}
}

func TestApplyActionRestartsTwiceWithinOneSecond(t *testing.T) {
	t.Parallel()
	editor, object := deploymentBehind(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) { server.ServeHTTP(w, r) })
	// Of three quick ones, two share a second.
	for range 3 {
		change := editor.applyAction(t.Context(), object, Restart)
		testfaults.Must(t, change.Err)
		after := change.Object
		changed := change.Changed
		if !changed || reflect.DeepEqual(after.Object["spec"], object.Object["spec"]) {
			t.Fatalf("changed: %t, spec: %v", changed, after.Object["spec"])
		}
		object = after
	}
}
