package k8s

import (
	"testing"
)

func TestParseTaint(t *testing.T) {
	for name, c := range map[string]struct {
		given           map[string]any
		needsEffect     bool
		want, wantError string
	}{
		"all fields":                    {given: map[string]any{"key": "a", "value": "b", "effect": "NoSchedule"}, want: "a=b:NoSchedule"},
		"a removal by key":              {given: map[string]any{"key": "a", "effect": nil}, want: "a"},
		"an addition without an effect": {given: map[string]any{"key": "a"}, needsEffect: true, wantError: "effect must be one of"},
		"a misspelled field":            {given: map[string]any{"key": "a", "efect": "NoSchedule"}, wantError: "but no efect"},
		"an unquoted value":             {given: map[string]any{"key": "a", "value": true}, wantError: "put true in quotes"},
		"a blank key":                   {given: map[string]any{"key": " "}, wantError: "key is missing"},
	} {
		t.Run(name, func(t *testing.T) {
			taint, err := parseTaint(c.given, c.needsEffect)
			checkError(t, err, c.wantError)
			if err == nil && taint.ToString() != c.want {
				t.Errorf("got %s, want %s", taint.ToString(), c.want)
			}
		})
	}
}
