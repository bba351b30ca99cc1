package openshift

import (
	"net/http"
	"strings"
	"testing"

	"kubeplay/internal/apply"
	"kubeplay/internal/openshift/internal/fakeapi"
	"kubeplay/tests/rig/testvalue"
)

func TestProvision(t *testing.T) {
	const (
		project  = "kind: Project, metadata: {name: shop}"
		request  = "kind: ProjectRequest, metadata: {name: shop}"
		labelled = "kind: Project, metadata: {name: shop, labels: {a: b}}"
		reserved = "kind: Project, metadata: {name: kube-shop}"
	)
	for name, c := range map[string]struct {
		desired                          string
		exists, forbidden, asOKD, dryRun bool
		// want is created, unchanged or delegated, or else a part of the error.
		want       string
		wantWrites int
	}{
		"new request":                     {desired: request, want: "created", wantWrites: 1},
		"request for an existing project": {desired: request, exists: true, want: "unchanged"},
		"dry run":                         {desired: request, dryRun: true, want: "created"},
		"Project without asOKD":           {desired: project, want: "delegated"},
		"Project as an ordinary user":     {desired: project, asOKD: true, forbidden: true, want: "created", wantWrites: 1},
		"existing Project":                {desired: project, asOKD: true, exists: true, want: "delegated"},
		"labels as an administrator":      {desired: labelled, asOKD: true, want: "delegated"},
		"labels as an ordinary user":      {desired: labelled, asOKD: true, forbidden: true, want: "only an administrator"},
		"reserved as an administrator":    {desired: reserved, asOKD: true, want: "delegated"},
		"reserved as an ordinary user":    {desired: reserved, asOKD: true, forbidden: true, want: "cannot request a project"},
		"another group":                   {desired: "kind: Service, metadata: {name: shop}", asOKD: true, want: "delegated"},
	} {
		t.Run(name, func(t *testing.T) {
			server := fakeapi.New(t)
			server.Reply("POST /apis/project.openshift.io/v1/projectrequests", project)
			const get = "GET /apis/project.openshift.io/v1/projects/"
			if c.exists {
				server.Reply(get, project)
			} else if c.forbidden {
				server.Fail(get, http.StatusForbidden)
			}
			desired := fakeapi.Object(t, c.desired)
			resource, err := server.Client.Resolve(t.Context(), desired.GetAPIVersion(), desired.GetKind())
			if err != nil {
				t.Fatal(err)
			}
			applier := &apply.Applier{Client: server.Client}
			applier.DryRun = c.dryRun
			before, after, err := Extend(applier, c.asOKD).Provision(t.Context(), resource, desired)
			var got string
			switch {
			case err != nil:
				got = err.Error()
			case after == nil:
				got = "delegated"
			case before == nil:
				got = "created"
			default:
				got = "unchanged"
			}
			if !strings.Contains(got, c.want) || len(server.Writes()) != c.wantWrites {
				t.Errorf("got %q and the writes %v, want %q and %d", got, server.Writes(), c.want, c.wantWrites)
			}
		})
	}
}

func TestProjectRequest(t *testing.T) {
	const annotations = "openshift.io/display-name: Shop, openshift.io/description: Sells"
	const want = `{"apiVersion":"project.openshift.io/v1","description":"Sells","displayName":"Shop",` +
		`"kind":"ProjectRequest","metadata":{"name":"shop"}}`
	for extra, wantComplete := range map[string]bool{"": true, ", other: x": false} {
		project := fakeapi.Object(t, "kind: Project, metadata: {name: shop, annotations: {"+annotations+extra+"}}")
		request, complete := projectRequest(project)
		if got := testvalue.JSON(t, request.Object); got != want || complete != wantComplete {
			t.Errorf("with %q: got %s and %t", extra, got, complete)
		}
	}
}
