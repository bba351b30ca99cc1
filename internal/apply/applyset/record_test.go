package applyset

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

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
  record.json.gz: H4sIAAAAAAAAA6tWKkotyyzOzM9TsjLSUcpNzU1KLSpWsqpWckktyMmvzE3NK9FLLCgo1i/OyC/QL09NAqqr1VEqKs0Dq3IEEShGFKXmpZanpihZKRkZGJnpGhjqGhiFGBhbGZhYGZhGKdXW1nIBAJcYOhR1AAAA
`

func TestFormatOneOpensAndOthersAreRefused(t *testing.T) {
	for change, refusal := range map[[2]string]string{
		{"", ""}:                        "",
		{"kubeplay/v1.", "kubectl/v1."}: "belongs to kubectl",
		{"v1.0.0", "v2.0.0"}:            "use a newer kubeplay",
		{"id: applyset-", "id: a"}:      "is not this set's parent",
		{"H4sI", "AAAA"}:                "is damaged",
	} {
		var secret corev1.Secret
		if err := yaml.Unmarshal([]byte(strings.Replace(formatOne, change[0], change[1], 1)), &secret); err != nil {
			t.Fatal(err)
		}
		got, err := shop.decode(&secret)
		web := Member{schema.GroupKind{Group: "apps", Kind: "Deployment"}, "shop", "web"}
		if refusal == "" && (err != nil || got.Members[web] != 2 || got.Runs["A"].Revision != 2) || refusal != "" && (err == nil || !strings.Contains(err.Error(), refusal)) {
			t.Errorf("%q gave %+v, %v", change, got, err)
		}
	}
}

func TestAnyRecordComesBackAsItWasStored(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for range 200 {
		stored, _ := shop.decode(nil)
		for range random.IntN(10) {
			kind := schema.GroupKind{Group: pick("", "apps", "a.example.com"), Kind: pick("Role", "Lamp")}
			stored.Members[Member{kind, pick("", "shop", "other"), pick("a", "system:a b", "é.x,\"")}] = 1 + random.IntN(9)
		}
		var secret corev1.Secret
		if err := shop.encode(stored, &secret); err != nil {
			t.Fatal(err)
		}
		if read, err := shop.decode(&secret); err != nil || !reflect.DeepEqual(read, stored) {
			t.Fatalf("stored %v, read %v, %v", stored, read, err)
		}
		if others := secret.Annotations[namespacesAnnotation]; others != "" && others != "other" {
			t.Fatalf("the additional namespaces are %q", others)
		}
	}
}
