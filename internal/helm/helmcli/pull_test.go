package helmcli

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
)

func TestPullReplacesAnotherVersion(t *testing.T) {
	destination := t.TempDir()
	for _, c := range []struct{ version, file string }{{"1.0.0", "templates/old.yaml"}, {"2.0.0", "charts/db/new.yaml"}} {
		staging := t.TempDir()
		err := os.CopyFS(staging, fstest.MapFS{"app/Chart.yaml": {Data: []byte("version: " + c.version)}, "app/" + c.file: {}})
		if err != nil {
			t.Fatal(err)
		}
		pull := Pull{Ref: "app", Version: c.version, Destination: destination, Untar: true}
		if changed, err := pull.moveToDestination(staging); err != nil || !changed {
			t.Fatal(changed, err)
		}
	}
	if exists(filepath.Join(destination, "app/templates")) || !exists(filepath.Join(destination, "app/charts/db/new.yaml")) {
		t.Error("the two versions were mixed")
	}
}
