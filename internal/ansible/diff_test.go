package ansible

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"kubeplay/internal/base/nested"
	"kubeplay/internal/redact"
)

// objectOf parses a mapping, and returns nil for no text.
func objectOf(t *testing.T, text string) (object map[string]any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &object); err != nil {
		t.Fatal(err)
	}
	return object
}

func TestWithoutBookkeeping(t *testing.T) {
	for name, c := range map[string]struct{ object, want string }{
		"nil": {},
		"server's fields": {
			"metadata: {name: a, uid: u, resourceVersion: '1', generation: 2, creationTimestamp: t, managedFields: [{manager: m}]}",
			"metadata: {name: a}",
		},
		"an owner": {"metadata: {ownerReferences: [{name: a, uid: u}]}", "metadata: {ownerReferences: [{name: a}]}"},
		"only copies": {
			"metadata: {name: a, annotations: {kubectl.kubernetes.io/last-applied-configuration: c, kubeplay/last-applied-0a: c}}",
			"metadata: {name: a}",
		},
		"a restart": {
			"metadata: {annotations: {kubectl.kubernetes.io/restartedAt: t, deployment.kubernetes.io/revision: '2'}}",
			"metadata: {annotations: {kubectl.kubernetes.io/restartedAt: t}}",
		},
		"a Job": {
			"spec: {selector: {matchLabels: {controller-uid: u}}, template: {metadata: {creationTimestamp: null}, spec: {a: {}}}}",
			"spec: {template: {spec: {a: {}}}}",
		},
		"a List":         {"items: [{metadata: {name: a, annotations: {kapp.k14s.io/original: c}}}]", "items: [{metadata: {name: a}}]"},
		"a user's field": {"{data: {uid: u}, spec: {metadata: {uid: u}}}", "{data: {uid: u}, spec: {metadata: {uid: u}}}"},
		"malformed":      {"metadata: text", "metadata: text"},
	} {
		object := objectOf(t, c.object)
		if diff := cmp.Diff(objectOf(t, c.want), withoutBookkeeping(object)) + cmp.Diff(objectOf(t, c.object), object); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

// helm-diff printed a Secret's values from its last-applied annotation (databus23/helm-diff#390).
func TestUnifiedDiffOfSecret(t *testing.T) {
	const secret = "{kind: Secret, data: {a: VALUE, b: same}, metadata: {annotations: {kubeplay/last-applied-0a: VALUE}}}"
	got := UnifiedDiff(objectOf(t, strings.ReplaceAll(secret, "VALUE", "one")), objectOf(t, strings.ReplaceAll(secret, "VALUE", "two")))
	want := "@@ -1,4 +1,4 @@\n data:\n-  a: '******** (before)'\n+  a: '******** (after)'\n   b: '********'\n kind: Secret\n"
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// Other tools show the whole file as changed (vmware-archive/kubecfg#55, homeport/dyff#171).
func TestUnifiedDiffOfOneLineInAFile(t *testing.T) {
	firstLines := map[string]string{"plain": "a", "a space at the end": "a ", "a tab": "a\tb", "long": strings.Repeat("a b", 99)}
	for name, first := range firstLines {
		file := func(second string) map[string]any { return map[string]any{"file": first + "\n" + second + "\nlast "} }
		want := "@@ -1,4 +1,4 @@\n file: |-\n   " + first + "\n-  old\n+  new\n   last \n"
		if diff := cmp.Diff(want, UnifiedDiff(file("old"), file("new"))); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestUnifiedDiffEscapesControlCharacters(t *testing.T) {
	got := UnifiedDiff(nil, map[string]any{"a": "one\n\x1b[2J\r"})
	if want := "@@ -0,0 +1 @@\n+a: \"one\\n\\e[2J\\r\"\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestObjectDiffExplainsAChangeThatItLeavesOut(t *testing.T) {
	for after, want := range map[string]string{
		"metadata: {name: a, annotations: {kubectl.kubernetes.io/last-applied-configuration: c}}": "the last applied definition",
		"metadata: {name: a, managedFields: [{manager: m}]}":                                      "a field's manager",
	} {
		diff := ObjectDiff("Pod a", objectOf(t, "metadata: {name: a}"), objectOf(t, after))
		if len(diff.Before)+len(diff.After) > 0 || !strings.Contains(diff.Prepared, want) || !strings.Contains(diff.Prepared, "Pod a") {
			t.Errorf("%s: got %+v", after, diff)
		}
	}
}

func TestAsTextMasksBeforeItEscapes(t *testing.T) {
	const password = "it's\nsecret"
	var mask redact.Mask
	mask.HideEverywhere(password)
	after := map[string]any{"data": map[string]any{"login": "me:" + password, "on": "yes"}}
	got := ObjectDiff("ConfigMap a", nil, after).AsText(&mask)
	want := map[string]any{
		"before_header": "ConfigMap a",
		"after_header":  "ConfigMap a",
		"before":        "",
		"after":         "data:\n  login: me:********\n  \"on\": \"yes\"\n",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if nested.Text(after, "data", "login") != "me:"+password {
		t.Error("the object was modified")
	}
}
