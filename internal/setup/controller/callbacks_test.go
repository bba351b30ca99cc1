package controller

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"
)

func TestReadCallbacks(t *testing.T) {
	const (
		enabled   = "ANSIBLE_CALLBACKS_ENABLED"
		whitelist = "ANSIBLE_CALLBACK_WHITELIST"
	)
	for name, c := range map[string]struct {
		version Version
		config  string
		env     map[string]string
		want    Callbacks
	}{
		"ansible.cfg": {
			"2.20", "callbacks_enabled = a, 'b' ; c\ncallback_result_format = json", nil, Callbacks{[]string{"a", "b"}, enabled, "json"},
		},
		"a variable":          {"2.20", "callbacks_enabled = a", map[string]string{enabled: "b"}, Callbacks{[]string{"b"}, enabled, ""}},
		"an empty variable":   {"2.20", "callbacks_enabled = a", map[string]string{enabled: ""}, Callbacks{nil, enabled, ""}},
		"only the old name":   {"2.9", "callbacks_enabled = a\ncallback_whitelist = b", nil, Callbacks{[]string{"b"}, whitelist, ""}},
		"both names":          {"2.14", "callback_whitelist = b", nil, Callbacks{[]string{"b"}, enabled, ""}},
		"the old name unread": {"2.15", "callback_whitelist = b", nil, Callbacks{nil, enabled, ""}},
	} {
		t.Run(name, func(t *testing.T) {
			config := filepath.Join(t.TempDir(), "ansible.cfg")
			if err := os.WriteFile(config, []byte("[defaults]\n"+c.config), 0o600); err != nil {
				t.Fatal(err)
			}
			t.Setenv("ANSIBLE_CONFIG", config)
			for _, variable := range []string{enabled, whitelist, "ANSIBLE_CALLBACK_RESULT_FORMAT"} {
				value, isSet := c.env[variable]
				t.Setenv(variable, value)
				if !isSet {
					_ = os.Unsetenv(variable)
				}
			}
			if got, err := ReadCallbacks(c.version); err != nil || !reflect.DeepEqual(got, c.want) {
				t.Errorf("got %+v, %v, want %+v", got, err, c.want)
			}
		})
	}
}
