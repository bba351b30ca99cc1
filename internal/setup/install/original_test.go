package install

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const sharedCode = "/plugins/module_utils/shared.py"

func TestDropInLinksToOriginal(t *testing.T) {
	for name, place := range map[string]func(t *testing.T, o *Options, target tree){
		"in the way": func(t *testing.T, _ *Options, target tree) {
			write(t, target.backupPath(incumbent, 1)+sharedCode, "older")
			write(t, target.installed(incumbent)+sharedCode, "theirs")
		},
		"moved aside by an install that linked nothing": func(t *testing.T, _ *Options, target tree) {
			write(t, target.backupPath(incumbent, 1)+sharedCode, "theirs")
			write(t, target.installed(incumbent)+"/"+markerFile, `{"format":1,"version":"0.1.0"}`)
		},
		"behind a relative link": func(t *testing.T, _ *Options, target tree) {
			write(t, target.installed("kubernetes.checkout")+sharedCode, "theirs")
			must(t, os.Symlink("checkout", target.installed(incumbent)))
		},
		"in a linked namespace": func(t *testing.T, _ *Options, target tree) {
			must(t, os.MkdirAll(target.root+"/ansible_collections", dirMode))
			must(t, os.Symlink(t.TempDir(), filepath.Dir(target.installed(incumbent))))
			write(t, target.installed(incumbent)+sharedCode, "theirs")
		},
		"on a later path, behind another drop-in": func(t *testing.T, o *Options, target tree) {
			other := tree{root: t.TempDir()}
			later := tree{root: t.TempDir()}
			write(t, other.installed(incumbent)+"/"+markerFile, `{"format":1}`)
			write(t, later.installed(incumbent)+sharedCode, "theirs")
			o.Ansible.CollectionsPaths = []string{target.root, other.root, later.root + "/ansible_collections"}
		},
	} {
		t.Run(name, func(t *testing.T) {
			o, target := fixture(t)
			place(t, &o, target)
			wantLinked := func() {
				t.Helper()
				if text, err := os.ReadFile(target.installed(incumbent) + sharedCode); string(text) != "theirs" {
					t.Errorf("got %q, %v", text, err)
				}
			}
			for range 2 {
				must(t, Install(t.Context(), o, io.Discard))
				wantLinked()
			}
			must(t, Uninstall(t.Context(), o, io.Discard))
			if paths := o.Ansible.SearchPaths(); paths != nil {
				target.root = paths[len(paths)-1]
			}
			wantLinked()
		})
	}
}

func TestDropInLinksSurviveMovingThePath(t *testing.T) {
	o, target := fixture(t)
	write(t, target.installed(incumbent)+sharedCode, "theirs")
	write(t, target.installed(incumbent)+"/meta/runtime.yml", "plugin_routing: {module_utils: {old: {redirect: a.b.new}}}")
	must(t, Install(t.Context(), o, io.Discard))
	target.root += " moved"
	must(t, os.Rename(o.Path, target.root))
	_, err := os.Stat(target.installed(incumbent) + sharedCode)
	must(t, err)
	if redirects := contents(t, target.installed(incumbent))["meta/runtime.yml"]; !strings.Contains(redirects, "a.b.new") {
		t.Errorf("the redirect is not in:\n%s", redirects)
	}
}
