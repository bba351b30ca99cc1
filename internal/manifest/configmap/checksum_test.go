package configmap

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// parseObject reads an object from the inside of a YAML flow mapping.
func parseObject(t *testing.T, fields string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte("{"+fields+"}"), &object.Object); err != nil {
		t.Fatal(err)
	}
	return object
}

func checksumOf(t *testing.T, fields string) string {
	t.Helper()
	checksum, err := Checksum(parseObject(t, fields))
	if err != nil {
		t.Fatal(err)
	}
	return checksum
}

func TestChecksumFollowsContent(t *testing.T) {
	const secret = "kind: Secret, metadata: {uid: u1}, "
	for name, c := range map[string]struct {
		one, other string
		wantEqual  bool
	}{
		"another order":            {"data: {a: b, c: d}", "data: {c: d, a: b}", true},
		"data or binaryData":       {"data: {a: b, c: d}", "data: {c: d}, binaryData: {a: Yg==}", true},
		"a ConfigMap's metadata":   {"data: {a: b}", "data: {a: b}, metadata: {uid: u1, name: x, labels: {c: d}}", true},
		"no keys":                  {"", "data: {}", true},
		"a Secret's metadata":      {secret + "data: {a: Yg==}", "kind: Secret, metadata: {uid: u2, name: x}, data: {a: Yg==}", true},
		"another value":            {"data: {a: b}", "data: {a: c}", false},
		"another key":              {"data: {a: b}", "data: {c: b}", false},
		"an empty value":           {"", "data: {a: ''}", false},
		"swapped values":           {"data: {a: b, c: d}", "data: {a: d, c: b}", false},
		"a moved boundary":         {"data: {ab: c}", "data: {a: bc}", false},
		"a value that spells keys": {"data: {a: b, c: d}", "data: {a: 'b1:c1:d'}", false},
		"binary values":            {"binaryData: {a: /w==}", "binaryData: {a: /g==}", false},
		"text that is base64":      {"data: {a: Yg==}", "binaryData: {a: Yg==}", false},
		"a Secret's value":         {secret + "data: {a: Yg==}", secret + "data: {a: Yw==}", false},
	} {
		if equal := checksumOf(t, c.one) == checksumOf(t, c.other); equal != c.wantEqual {
			t.Errorf("%s: equal is %v", name, equal)
		}
	}
}

// A change of the construction would restart users' pods. The digests are those of Python's hashlib.pbkdf2_hmac.
func TestChecksumIsStable(t *testing.T) {
	for fields, want := range map[string]string{
		"kind: ConfigMap, data: {a: b}":                      "sum-72b8f98174c7333239776ce987e6027f",
		"kind: Secret, metadata: {uid: u1}, data: {a: Yg==}": "sum-1d9e7f067ab3221ea772d3cb0784366b",
	} {
		if got := checksumOf(t, fields); got != want {
			t.Errorf("%s: got %s, want %s", fields, got, want)
		}
	}
}

func TestChecksumRejectsInvalidBase64(t *testing.T) {
	if checksum, err := Checksum(parseObject(t, "kind: Secret, data: {a: '?'}")); err == nil {
		t.Errorf("got %s, want an error", checksum)
	}
}
