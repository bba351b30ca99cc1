//go:build integration

package objects

import (
	"testing"

	"kubeplay/tests/rig/e2e"
)

func TestChangesAndPrintedDiffs(t *testing.T) {
	t.Parallel()
	output := e2e.Play{File: "../testdata/changes.yml", Args: []string{"--diff"}}.Pass(t)
	e2e.WantText(t, output,
		"/printed\n@@ -1,4 +1,4 @@\n data:\n   file: |\n-    old\n+    new\n     same\n",
		"+kind: Secret\n",
		"Only the record of the last applied definition changes.",
	)
	e2e.WantNoText(t, output, "last-applied-configuration", "creationTimestamp", "uid", "planted", "cGxhbnRlZ")
}
