package install

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const sharedCode = "/plugins/module_utils/shared.py"

func TestTheDropInLendsTheCodeOfTheCopyThatItHides(t *testing.T) {
	for name, place := range map[string]func(t *testing.T, o *Options, at tree){
		"in the way": func(t *testing.T, _ *Options, at tree) {
			write(t, at.aside(incumbent, 1)+sharedCode, "older")
			write(t, at.installed(incumbent)+sharedCode, "theirs")
		},
		"moved aside by an install that lent nothing": func(t *testing.T, _ *Options, at tree) {
			write(t, at.aside(incumbent, 1)+sharedCode, "theirs")
			write(t, at.installed(incumbent)+"/"+markerFile, `{"format":1,"version":"0.1.0"}`)
		},
		"behind a relative link": func(t *testing.T, _ *Options, at tree) {
			write(t, at.installed("kubernetes.checkout")+sharedCode, "theirs")
			must(t, os.Symlink("checkout", at.installed(incumbent)))
		},
		"in a linked namespace": func(t *testing.T, _ *Options, at tree) {
			must(t, os.MkdirAll(at.root+"/ansible_collections", folderMode))
			must(t, os.Symlink(t.TempDir(), filepath.Dir(at.installed(incumbent))))
			write(t, at.installed(incumbent)+sharedCode, "theirs")
		},
		"on a later path, behind another drop-in": func(t *testing.T, o *Options, at tree) {
			other := tree{root: t.TempDir()}
			later := tree{root: t.TempDir()}
			write(t, other.installed(incumbent)+"/"+markerFile, `{"format":1}`)
			write(t, later.installed(incumbent)+sharedCode, "theirs")
			o.Ansible.CollectionsPaths = []string{at.root, other.root, later.root + "/ansible_collections"}
		},
	} {
		t.Run(name, func(t *testing.T) {
			o, at := fixture(t)
			place(t, &o, at)
			wantLent := func() {
				t.Helper()
				if text, err := os.ReadFile(at.installed(incumbent) + sharedCode); string(text) != "theirs" {
					t.Errorf("got %q, %v", text, err)
				}
			}
			for range 2 {
				must(t, Install(t.Context(), o, io.Discard))
				wantLent()
			}
			must(t, Uninstall(t.Context(), o, io.Discard))
			if paths := o.Ansible.SearchPaths(); paths != nil {
				at.root = paths[len(paths)-1]
			}
			wantLent()
		})
	}
}

func TestWhatIsLentMovesWithTheCollectionsPathAndKeepsItsRedirects(t *testing.T) {
	o, at := fixture(t)
	write(t, at.installed(incumbent)+sharedCode, "theirs")
	write(t, at.installed(incumbent)+"/meta/runtime.yml", "plugin_routing: {module_utils: {old: {redirect: a.b.new}}}")
	must(t, Install(t.Context(), o, io.Discard))
	at.root += " moved"
	must(t, os.Rename(o.Path, at.root))
	_, err := os.Stat(at.installed(incumbent) + sharedCode)
	must(t, err)
	if redirects := contents(t, at.installed(incumbent))["meta/runtime.yml"]; !strings.Contains(redirects, "a.b.new") {
		t.Errorf("the redirect is not in:\n%s", redirects)
	}
}
