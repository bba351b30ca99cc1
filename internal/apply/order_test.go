package apply

import (
	"strings"
	"testing"
)

// itemsOf returns an item for each word. A word is one of the names below, and any other is a ConfigMap "namespace/name".
func itemsOf(t *testing.T, words string) (items []*Item) {
	t.Helper()
	known := map[string]string{
		"shop": "apiVersion: v1, kind: Namespace, metadata: {name: shop}",
		"team": "apiVersion: project.openshift.io/v1, kind: Project, metadata: {name: team}",
		"crd": "apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: crd}, " +
			"spec: {group: example.com, names: {kind: Lamp}}",
		"lamp": "apiVersion: example.com/v1, kind: lamp, metadata: {name: lamp, namespace: shop}",
	}
	for word := range strings.FieldsSeq(words) {
		fields := known[word]
		if fields == "" {
			namespace, name, _ := strings.Cut(word, "/")
			fields = "apiVersion: v1, kind: ConfigMap, metadata: {namespace: '" + namespace + "', name: '" + name + "'}"
		}
		items = append(items, itemOf(t, fields))
	}
	return items
}

func namesOf(items []*Item) string {
	names := make([]string, len(items))
	for i, it := range items {
		names[i] = it.Definition.GetName()
	}
	return strings.Join(names, " ")
}

func TestPrerequisitesFirst(t *testing.T) {
	for name, c := range map[string]struct{ given, want string }{
		"nothing to move":                  {"other/b other/a shop", "b a shop"},
		"a Namespace, just far enough":     {"other/a shop/b shop/c shop", "a shop b c"},
		"a Project":                        {"team/a team", "team a"},
		"a CRD, whatever the kind's case":  {"lamp other/a crd shop", "shop crd lamp a"},
		"only the first of two Namespaces": {"shop/a shop other/b shop", "shop a b shop"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := namesOf(prerequisitesFirst(itemsOf(t, c.given))); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestSplitRepeats(t *testing.T) {
	for name, c := range map[string]struct {
		given           string
		firsts, repeats int
	}{
		"one object three times":     {"shop/a shop/b shop/a shop/a", 2, 2},
		"one name in two namespaces": {"shop/a other/a", 2, 0},
		"objects with no name":       {"shop/ shop/", 2, 0},
	} {
		t.Run(name, func(t *testing.T) {
			firsts, repeats := splitRepeats(itemsOf(t, c.given))
			if len(firsts) != c.firsts || len(repeats) != c.repeats {
				t.Errorf("got %q, and then %q", namesOf(firsts), namesOf(repeats))
			}
		})
	}
}

func TestStageOf(t *testing.T) {
	order := []string{"Namespace", "ServiceAccount", "Secret", "Deployment", "ValidatingWebhookConfiguration"}
	for i, later := range order[1:] {
		if stageOf(order[i]) >= stageOf(later) {
			t.Errorf("a %s is not written before a %s", order[i], later)
		}
	}
}
