package testenv

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Playbook is a test under tests/playbooks, with what the comment lines at its top ask for.
type Playbook struct {
	Name       string // such as objects/apply
	Path       string
	NeedsPods  bool   // "# needs: pods"
	Alone      bool   // "# alone": no other test may run meanwhile
	Smoke      bool   // "# smoke": it also runs on the oldest Ansible
	Since      string // "# since: 1.24": the oldest Kubernetes that has what it expects
	Uncompared bool   // "# uncompared": the incumbent cannot run it to the end
	OpenShift  bool   // "# needs: openshift": KUBECONFIG points at the stand-in for OpenShift
}

// supportDirs names the directories that hold files for playbooks to include, and no playbooks.
var supportDirs = []string{"roles", "files", "templates", "vars", "tasks", "group_vars", "host_vars"}

// Playbooks lists the test playbooks in name order.
func Playbooks() ([]Playbook, error) {
	return findPlaybooks(filepath.Join(Root(), "tests", "playbooks"))
}

// findPlaybooks lists the playbooks below dir, other than those in supportDirs.
func findPlaybooks(dir string) ([]Playbook, error) {
	var found []Playbook
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && slices.Contains(supportDirs, entry.Name()) {
			return fs.SkipDir
		}
		name, isYAML := strings.CutSuffix(path, ".yml")
		if entry.IsDir() || !isYAML {
			return nil
		}
		playbook := Playbook{Name: name, Path: filepath.Join(dir, path)}
		if err := playbook.readHeader(); err != nil {
			return err
		}
		found = append(found, playbook)
		return nil
	})
	return found, err
}

// readHeader sets the fields that the comment lines at the top of the playbook's file ask for.
func (p *Playbook) readHeader() error {
	text, err := os.ReadFile(p.Path)
	if err != nil {
		return err
	}
	for line := range strings.Lines(string(text)) {
		line = strings.TrimSpace(line)
		switch {
		case line == "# needs: pods":
			p.NeedsPods = true
		case line == "# needs: openshift":
			p.OpenShift = true
		case line == "# alone":
			p.Alone = true
		case strings.HasPrefix(line, "# since: "):
			p.Since = strings.TrimPrefix(line, "# since: ")
		case line == "# uncompared":
			p.Uncompared = true
		case line == "# smoke":
			p.Smoke = true
		case strings.HasPrefix(line, "# needs:"):
			return fmt.Errorf("%s: %q is unknown; the needs are pods and openshift", p.Path, line)
		case line != "" && line != "---" && !strings.HasPrefix(line, "#"):
			return nil
		}
	}
	return nil
}
