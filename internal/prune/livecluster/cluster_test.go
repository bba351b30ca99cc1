package livecluster

import (
	"testing"

	"kubeplay/internal/apply/quirks"
	"kubeplay/internal/cluster"
)

func TestIsPrunable(t *testing.T) {
	for name, c := range map[string]struct {
		group string
		verbs []string
		want  bool
	}{
		"an ordinary kind":   {verbs: []string{"get", "list", "create", "delete"}, want: true},
		"a review":           {verbs: []string{"create"}},
		"an image signature": {verbs: []string{"create", "delete"}},
		"a Project":          {group: quirks.ProjectGroup, verbs: []string{"get", "list", "create", "delete"}},
	} {
		resource := cluster.Resource{Verbs: c.verbs}
		resource.Group = c.group
		if got := IsPrunable(resource); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
