package configmap

import (
	"testing"

	"kubeplay/internal/manifest"
	"kubeplay/tests/rig/testvalue"
)

func hashedName(t *testing.T, text string) (string, error) {
	t.Helper()
	objects, err := manifest.Objects("text", testvalue.Documents(t, text), manifest.Defaults{})
	if err != nil {
		t.Fatal(err)
	}
	return HashedName(objects[0])
}

// The names come from running the k8s_config_resource_name filter of kubernetes.core 6.3.0.
func TestHashedNameMatchesKubernetesCore(t *testing.T) {
	const configMap, secret = "kind: ConfigMap\nmetadata: {name: a}\n", "kind: Secret\nmetadata: {name: a}\n"
	for text, want := range map[string]string{
		"kind: ConfigMap\nmetadata: {name: config-map-test}\ndata: {hello: world}": "config-map-test-5khcd6g5kk",

		configMap:                                            "a-d549c8h4m9",
		configMap + "data: {}":                               "a-586ff7h6km",
		configMap + "data: ~":                                "a-52gkcgmmch",
		configMap + "data: {k: <é>}":                         "a-kg6f44kf8f",
		configMap + "data: {k: eA==}":                        "a-g2dcm847dh",
		secret:                                               "a-8hf78k9m58",
		secret + "data: {k: eA==}":                           "a-c8275689h4",
		secret + "data: {k: eA==}\ntype: Opaque":             "a-28k8f2f58c",
		secret + "data: {k: eA==}\nstringData: {b: x}":       "a-c8275689h4",
		configMap + "data: {k: eA==}\nbinaryData: {b: eA==}": "a-g2dcm847dh",
		configMap + `data: {z: "😀\x01\x7f\n\b\f/\"\u2028&", B: x, é: x}`: "a-k7c6m7g7f7",
		configMap + "data: {a: 1, b: true, c: ~, d: 1.5}":                "a-28d6t8bhb7",
	} {
		if got, err := hashedName(t, text); got != want {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestHashedNameErrors(t *testing.T) {
	_, err := hashedName(t, "{kind: Pod, metadata: {name: a}}")
	testvalue.WantError(t, err, `not kind "Pod"`)
	_, err = hashedName(t, "{kind: Secret, data: {a: hunter2}}")
	testvalue.WantError(t, err, "needs metadata.name")
}

func TestAppendHashUsesGenerateName(t *testing.T) {
	for text, want := range map[string]string{
		"{kind: ConfigMap}":                             "a--c52cfgmdgg",
		"{kind: Secret, type: Opaque, data: {k: eA==}}": "a--f64dffbfgg",
		"{kind: Pod}":                                   "a-",
	} {
		objects, err := manifest.Objects("text", testvalue.Documents(t, text), manifest.Defaults{GenerateName: "a-"})
		if err != nil {
			t.Fatal(err)
		}
		if err := AppendHash(objects[0]); err != nil || objects[0].GetGenerateName() != want {
			t.Errorf("%s: got %q, %v; want %q", text, objects[0].GetGenerateName(), err, want)
		}
	}
}
