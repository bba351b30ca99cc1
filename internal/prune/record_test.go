package prune

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"
)

var shop = Parent{Namespace: "shop", Name: "web"}

// formatOne must open in every later release. Its ID is the one that kubectl gives.
const formatOne = `
metadata:
  name: web
  labels: {applyset.kubernetes.io/id: applyset-ZhFTnyMOfABWycOd1915Uf0UKi6elg7a8lTmmXNRgSQ-v1}
  annotations: {applyset.kubernetes.io/tooling: kubeplay/v1.0.0}
data:
  record.json.gz: |
    H4sIAAAAAAAAA6tWKkotyyzOzM9TsjLSUcpNzU1KLSpWsqpWckktyMmvzE3NK9FLLCgo1i/OyC/QL09N
    Aqqr1VEqKs0Dq3IEEShGFKXmpZanpihZKRkZGJnpGhjqGhiFGBhbGZhYGZhGKdXW1nIBAJcYOhR1AAAA
`

// formatTwo holds the same member, and must open in every later release too.
const formatTwo = `
metadata:
  name: web
  labels: {applyset.kubernetes.io/id: applyset-ZhFTnyMOfABWycOd1915Uf0UKi6elg7a8lTmmXNRgSQ-v1}
  annotations: {applyset.kubernetes.io/tooling: kubeplay/v2.0.0}
data:
  record.json.gz: |
    H4sIAAAAAAACAxWLOQ7DIBBF+xzj1ziekKWYLlKO4CodjkeyBBg0EFmR5bvHtG/ZECWOogW84SU5pF+U
    pZ5dzqUvc8r9KmNz0amXCVz1KwbVFQ/GgH03COnjWzKnMIke+AkDlUXWNsCSfXR06cgOdGW6Md3fx3f6A2KX5VZ7AAAA
`

func secretOf(t *testing.T, text string) *corev1.Secret {
	t.Helper()
	var secret corev1.Secret
	if err := yaml.Unmarshal([]byte(text), &secret); err != nil {
		t.Fatal(err)
	}
	return &secret
}

func TestDecodeReleasedFormats(t *testing.T) {
	web := Member{schema.GroupKind{Group: "apps", Kind: "Deployment"}, "shop", "web"}
	lock := lease{Holder: "A", Renewed: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)}
	for stored, want := range map[string]*record{
		formatOne: {Members: map[Member]entry{web: {}}, Lock: lock},
		formatTwo: {Members: map[Member]entry{web: {Marked: true, Task: "T"}}, Lock: lock},
	} {
		if got, err := shop.decode(secretOf(t, stored)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("want %+v, got %+v, %v", want, got, err)
		}
	}
}

func TestParseV1KeepsMarksAndLatestLease(t *testing.T) {
	got, err := parseV1([]byte(`{"revision": 3, "members": {"Secret/shop/a": 1, "Secret/shop/b": 3}, "marked": {"Secret/shop/b": true},
		"runs": {"old": {"revision": 1, "renewed": "2026-01-01T00:00:00Z"}, "new": {"revision": 3, "renewed": "2026-01-02T00:00:00Z"}}}`))
	want := map[Member]entry{{secretKind, "shop", "a"}: {}, {secretKind, "shop", "b"}: {Marked: true}}
	if err != nil || !reflect.DeepEqual(got.Members, want) || got.Lock.Holder != "new" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestDecodeRejectsOtherSecrets(t *testing.T) {
	for change, rejection := range map[[2]string]string{
		{"kubeplay/v1.", "kubectl/v1."}: "belongs to kubectl",
		{"v1.0.0", "v3.0.0"}:            "use a newer kubeplay",
		{"id: applyset-", "id: a"}:      "is not this set's parent",
		{"H4sI", "AAAA"}:                "is damaged",
	} {
		_, err := shop.decode(secretOf(t, strings.Replace(formatOne, change[0], change[1], 1)))
		if err == nil || !strings.Contains(err.Error(), rejection) {
			t.Errorf("%q gave %v", change, err)
		}
	}
}

func TestEncodeDecodeRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for range 200 {
		stored, _ := shop.decode(nil)
		for range random.IntN(10) {
			kind := schema.GroupKind{Group: pick("", "apps", "a.example.com"), Kind: pick("Role", "Lamp")}
			member := Member{kind, pick("", "shop", "other"), pick("a", "system:a b", "é.x,\"")}
			stored.Members[member] = entry{Marked: random.IntN(2) == 0, Task: pick("", "task")}
		}
		secret, err := shop.encode(stored, nil)
		if err != nil {
			t.Fatal(err)
		}
		if read, err := shop.decode(secret); err != nil || !reflect.DeepEqual(read, stored) {
			t.Fatalf("stored %v, read %v, %v", stored, read, err)
		}
		if others := secret.Annotations[namespacesAnnotation]; others != "" && others != "other" {
			t.Fatalf("the additional namespaces are %q", others)
		}
	}
}
