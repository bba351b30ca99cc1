package helm

import (
	"regexp"
	"strings"
	"testing"
)

func TestTemplateRun(t *testing.T) {
	chart := chartOf(map[string]string{
		"crds/crd.yaml":       "kind: CustomResourceDefinition",
		"templates/pod.yaml":  "kind: Pod",
		"templates/role.yaml": "kind: Role",
		"templates/hook.yaml": "{kind: Job, metadata: {annotations: {helm.sh/hook: test}}}",
	})
	kind := regexp.MustCompile(`kind: (\w+)`)
	for _, test := range []struct {
		name               string
		template           Template
		wantKinds, wantErr string
	}{
		{name: "install order, then hooks", wantKinds: "Role Pod Job"},
		{name: "no hooks", template: Template{DisableHooks: true}, wantKinds: "Role Pod"},
		{name: "CRDs first", template: Template{IncludeCRDs: true}, wantKinds: "CustomResourceDefinition Role Pod Job"},
		{name: "show only", template: Template{ShowOnly: []string{"templates/hook.yaml", "templates/p*"}}, wantKinds: "Job Pod"},
		{name: "show only, with no match", template: Template{ShowOnly: []string{"absent"}}, wantErr: "could not find template absent"},
		{name: "invalid version", template: Template{KubeVersion: "new"}, wantErr: "invalid kube version"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			test.template.Name = "web"
			test.template.Chart = chart
			output, err := test.template.Run(t.Context(), nil)
			checkError(t, err, test.wantErr)
			kinds := mapped(kind.FindAllStringSubmatch(output, -1), func(match []string) string { return match[1] })
			if got := strings.Join(kinds, " "); got != test.wantKinds {
				t.Errorf("got %q, want %q", got, test.wantKinds)
			}
		})
	}
}
