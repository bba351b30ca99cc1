package ansible_test

import (
	"strings"
	"testing"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/redact"
)

func TestEmptyRule(t *testing.T) {
	type args = map[string]any
	for name, c := range map[string]struct {
		rule ansible.EmptyRule
		args args
		env  map[string]string
		// Each of these is the start of the text, or empty if there must be none.
		wantError, wantWarning, wantAmbiguous string
	}{
		"a value":           {args: args{"names": "a"}},
		"not given":         {},
		"a blank alias":     {args: args{"name": " "}, wantError: "name is empty"},
		"an empty item":     {args: args{"names": []any{"a", ""}}, wantError: "An item of names is empty"},
		"null":              {args: args{"names": nil}},
		"null that counts":  {rule: ansible.EmptyRule{Null: true}, args: args{"names": nil}, wantError: "names is null"},
		"null and fallback": {rule: ansible.EmptyRule{Null: true}, args: args{"names": nil}, env: map[string]string{"TEST_NAMES": "a"}},
		"an empty variable": {env: map[string]string{"TEST_NAMES": ""}, wantError: "The variable TEST_NAMES"},
		"When is false": {
			rule: ansible.EmptyRule{When: func(v ansible.Values) bool { return v.Any("strict") }},
			args: args{"names": ""},
		},
		"not strict": {
			rule:        ansible.EmptyRule{Outcome: ansible.FailIfStrict},
			args:        args{"names": ""},
			wantWarning: "names is empty",
		},
		"strict": {
			rule:      ansible.EmptyRule{Outcome: ansible.FailIfStrict},
			args:      args{"names": "", "strict": true},
			wantError: "strict is set, and names is empty",
		},
		"ambiguous": {
			rule:          ansible.EmptyRule{Outcome: ansible.FailIfAmbiguous},
			args:          args{"names": ""},
			wantWarning:   "names is empty",
			wantAmbiguous: "names is empty",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("KUBEPLAY_STRICT", "")
			for variable, value := range c.env {
				t.Setenv(variable, value)
			}
			var target struct {
				Names  []string `option:"names" env:"TEST_NAMES"`
				Strict bool     `option:"strict"`
			}
			var log notice.Log
			var failure, ambiguous string
			c.rule.Options = []string{"names"}
			binder := ansible.Binder{
				Spec:        ansible.Spec{"names": {Type: "list", Elements: "str", Aliases: []string{"name"}}, "strict": {Type: "bool"}},
				Rules:       ansible.Rules{Empty: []ansible.EmptyRule{c.rule}},
				Mask:        &redact.Mask{},
				OnAmbiguous: func(cause string) { ambiguous = cause },
			}
			if err := binder.Bind(notice.With(t.Context(), &log), c.args, &target); err != nil {
				failure = err.Error()
			}
			wantPrefix(t, "error", failure, c.wantError)
			wantPrefix(t, "warning", strings.Join(log.Warnings(), "\n"), c.wantWarning)
			wantPrefix(t, "ambiguity", ambiguous, c.wantAmbiguous)
		})
	}
}

// wantPrefix checks that got starts with want, and that it is empty if want is.
func wantPrefix(t *testing.T, what, got, want string) {
	t.Helper()
	if !strings.HasPrefix(got, want) || (got == "") != (want == "") {
		t.Errorf("%s: got %q, want %q", what, got, want)
	}
}
