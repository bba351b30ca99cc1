package install

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestImports(t *testing.T) {
	source := `import os
from ansible_collections.kubernetes.core.plugins.module_utils.k8s.client import get_api_client
# from ansible_collections.kubernetes.core.plugins.modules import k8s
from ansible_collections.acme.app.plugins.module_utils import shared
    import ansible_collections.community.okd.plugins.action
`
	want := []Import{
		{Collection: "kubernetes.core", Directory: "module_utils", Name: "k8s.client", Line: 2},
		{Collection: "community.okd", Directory: "action", Line: 5},
	}
	if diff := cmp.Diff(want, Imports([]byte(source))); diff != "" {
		t.Errorf("imports (-want +got):\n%s", diff)
	}
}
