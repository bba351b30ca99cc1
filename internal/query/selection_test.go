package query

import (
	"testing"

	"kubeplay/internal/cluster"
)

func TestListOptionsFieldSelector(t *testing.T) {
	computed := cluster.Resource{Verbs: []string{"get", "list"}}
	for name, c := range map[string]struct {
		selection Selection
		want      string
	}{
		"name":               {Selection{Name: "a"}, "metadata.name=a"},
		"name and fields":    {Selection{Name: "a", Fields: "x=1"}, "metadata.name=a,x=1"},
		"name is escaped":    {Selection{Name: "a,x=1"}, `metadata.name=a\,x\=1`},
		"kind with no watch": {Selection{Resource: computed, Name: "a", Fields: "x=1"}, "x=1"},
	} {
		if got := c.selection.ListOptions().FieldSelector; got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestSelect(t *testing.T) {
	s, ignored, err := Select("shop", "", []string{"a=1", "b"}, []string{"x=1", " ", "y=2"})
	if err != nil || ignored || s.Labels != "a=1,b" || s.Fields != "x=1,y=2" {
		t.Errorf("without a name, got %+v, %t, %v", s, ignored, err)
	}
	s, ignored, err = Select("shop", "web", []string{"a=1"}, nil)
	if err != nil || !ignored || s.Labels != "" || s.Name != "web" {
		t.Errorf("with a name, got %+v, %t, %v", s, ignored, err)
	}
}
