package repos

import "testing"

func TestRegistryHost(t *testing.T) {
	for _, test := range []struct {
		name, address string
		want          string // empty for an error
	}{
		{"host and port", "registry.test:5000", "registry.test:5000"},
		{"OCI URL", "oci://registry.test/charts/web", "registry.test"},
		{"HTTPS URL", "https://registry.test/", "registry.test"},
		{"credentials", "https://me:hunter2@registry.test", ""},
		{"empty", "", ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			if got, err := RegistryHost(test.address); got != test.want || (err != nil) != (test.want == "") {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
}
