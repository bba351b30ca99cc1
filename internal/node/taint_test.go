package node

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

// taintsOf parses taints of the form KEY=VALUE:EFFECT, separated by spaces.
func taintsOf(text string) []corev1.Taint {
	var taints []corev1.Taint
	for word := range strings.FieldsSeq(text) {
		pair, effect, _ := strings.Cut(word, ":")
		key, value, _ := strings.Cut(pair, "=")
		taints = append(taints, corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)})
	}
	return taints
}

func TestTaintAndUntaint(t *testing.T) {
	const before = "a=1:NoSchedule a=1:NoExecute"
	for name, c := range map[string]struct {
		add, remove, want string
		only              bool
	}{
		"add":                  {add: "b:NoSchedule", want: before + " b:NoSchedule"},
		"add what is there":    {add: "a=1:NoSchedule", want: before},
		"change a value":       {add: "a=2:NoSchedule", want: "a=2:NoSchedule a=1:NoExecute"},
		"replace all":          {add: "b:NoSchedule", only: true, want: "b:NoSchedule"},
		"remove one effect":    {remove: "a=9:NoExecute", want: "a=1:NoSchedule"},
		"remove a whole key":   {remove: "a"},
		"remove a missing one": {remove: "b", want: before},
	} {
		t.Run(name, func(t *testing.T) {
			node := (&fakeCluster{node: corev1.Node{Spec: corev1.NodeSpec{Taints: taintsOf(before)}}}).start(t)
			var change Change
			var err error
			if c.add != "" {
				change, err = node.Taint(t.Context(), taintsOf(c.add), c.only)
			} else {
				change, err = node.Untaint(t.Context(), taintsOf(c.remove))
			}
			if err != nil {
				t.Fatal(err)
			}
			if got := change.After.Spec.Taints; !slices.Equal(got, taintsOf(c.want)) || change.Changed() != (c.want != before) {
				t.Errorf("got %v, changed: %t", got, change.Changed())
			}
		})
	}
}
