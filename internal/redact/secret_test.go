package redact

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"kubeplay/tests/rig/testvalue"
)

func mapping(t *testing.T, text string) map[string]any {
	t.Helper()
	return testvalue.Documents(t, text)[0].(map[string]any)
}

func TestSecret(t *testing.T) {
	for name, c := range map[string]struct{ before, after, wantBefore, wantAfter string }{
		"a Secret's values": {
			before:     "{kind: Secret, data: {same: a, changed: b}}",
			after:      "{kind: Secret, data: {same: a, changed: c}, stringData: {added: d}}",
			wantBefore: "{kind: Secret, data: {same: '********', changed: '******** (before)'}}",
			wantAfter:  "{kind: Secret, data: {same: '********', changed: '******** (after)'}, stringData: {added: '********'}}",
		},
		"malformed data, and a copy in an annotation": {
			before:     "{kind: Secret, data: [a]}",
			after:      "{kind: Secret, metadata: {annotations: {kapp.k14s.io/original: a}}}",
			wantBefore: "{kind: Secret, data: '********'}",
			wantAfter:  "{kind: Secret, metadata: {annotations: {kapp.k14s.io/original: '********'}}}",
		},
		"a Route's key": {
			before:     "{kind: Route, spec: {tls: {certificate: a}}}",
			after:      "{kind: Route, spec: {tls: {certificate: a, key: b}}}",
			wantBefore: "{kind: Route, spec: {tls: {certificate: a}}}",
			wantAfter:  "{kind: Route, spec: {tls: {certificate: a, key: '********'}}}",
		},
		"the members of a list or a Template": {
			before:     "{kind: SecretList, items: [{data: {a: b}}]}",
			after:      "{kind: Template, objects: [{kind: Secret, data: {a: b}}, {kind: ConfigMap, data: {a: b}}]}",
			wantBefore: "{kind: SecretList, items: [{kind: Secret, data: {a: '********'}}]}",
			wantAfter:  "{kind: Template, objects: [{kind: Secret, data: {a: '********'}}, {kind: ConfigMap, data: {a: b}}]}",
		},
	} {
		t.Run(name, func(t *testing.T) {
			before := mapping(t, c.before)
			after := mapping(t, c.after)
			gotBefore, gotAfter := ForDiff(before, after)
			if diff := cmp.Diff(mapping(t, c.wantBefore), gotBefore) + cmp.Diff(mapping(t, c.wantAfter), gotAfter); diff != "" {
				t.Error(diff)
			}
			if diff := cmp.Diff(mapping(t, c.before), before) + cmp.Diff(mapping(t, c.after), after); diff != "" {
				t.Errorf("an argument was modified: %s", diff)
			}
		})
	}
}

func TestKubeconfigMasksAllButHarmlessFields(t *testing.T) {
	_, got := Kubeconfig(
		mapping(t, "{users: {a: {user: {token: old, unknown: x}}}}"),
		mapping(t, `{users: {a: {user: {token: new, unknown: x, username: me}}},
			clusters: {a: {cluster: {server: "https://a.test", proxy-url: "http://me:pw@b.test"}}}}`),
	)
	want := mapping(t, `{users: {a: {user: {token: "******** (after)", unknown: "********", username: me}}},
		clusters: {a: {cluster: {server: "https://a.test", proxy-url: "********"}}}}`)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
