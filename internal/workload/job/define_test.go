package job

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestOverride(t *testing.T) {
	for name, c := range map[string]struct {
		container, want string
		argv            []string
		variables       map[string]string
	}{
		"nothing":                   {container: "{args: [a]}", want: "{args: [a]}"},
		"a command replaces args":   {container: "{command: [a], args: [b]}", argv: []string{"c"}, want: "{command: [c]}"},
		"a command is not expanded": {container: "{}", argv: []string{"$(A) $$"}, want: `{command: ["$$(A) $$$$"]}`},
		"variables come first": {
			container: "{env: [{name: A, value: own}, {name: B, value: old}]}",
			variables: map[string]string{"C": "$c", "B": "new"},
			want:      "{env: [{name: B, value: new}, {name: C, value: $$c}, {name: A, value: own}]}",
		},
	} {
		t.Run(name, func(t *testing.T) {
			job := objectOf(t, "spec: {template: {spec: {containers: ["+c.container+"]}}}")
			if err := Override(job, c.argv, c.variables); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(objectOf(t, "spec: {template: {spec: {containers: ["+c.want+"]}}}"), job); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestOverrideRejectsJobWithNoContainers(t *testing.T) {
	if err := Override(objectOf(t, "spec: {}"), []string{"true"}, nil); err == nil {
		t.Error("got no error")
	}
}
