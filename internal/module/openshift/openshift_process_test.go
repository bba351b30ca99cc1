package openshift

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kubeplay/internal/task"
)

func TestParameterValues(t *testing.T) {
	path := filepath.Join(t.TempDir(), "parameters.env")
	if err := os.WriteFile(path, []byte("NAME=web\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		options   processOptions
		want      map[string]string
		wantError string
	}{
		"both sources": {
			options: processOptions{ParameterFile: path, Parameters: map[string]any{"PORTS": []any{80}, "KEPT": nil}},
			want:    map[string]string{"NAME": "web", "PORTS": "[80]"},
		},
		"a name in both": {
			options:   processOptions{ParameterFile: path, Parameters: map[string]any{"NAME": "db"}},
			wantError: "Duplicate value for 'NAME'",
		},
		"a missing file": {options: processOptions{ParameterFile: path + ".missing"}, wantError: "Does the file exist?"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := c.options.parameterValues(&task.Task{})
			checkError(t, err, c.wantError)
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}
