package check

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"kubeplay/internal/base/decode"
	"kubeplay/internal/base/file"
)

var (
	// mentionsModule matches a line that looks like a task of a k8s or helm module.
	mentionsModule = regexp.MustCompile(`(?m)^[ \t-]*(\w+\.\w+\.)?(k8s|helm)(_\w+)?:`)
	// hasListItem matches a file whose top level may be a list.
	// It avoids parsing most manifests and variable files, which are the bulk of a repository's YAML.
	hasListItem = regexp.MustCompile(`(?m)^-\s|\A(\s*(#|%|---).*\n)*\s*(-\s|\[)`)
)

// loadList returns a file's plays or tasks, and caches them.
// A syntax error is reported only if the file mentions one of our modules, since a templated manifest is often not valid YAML.
func (c *checker) loadList(path string) []*yaml.Node {
	items, read := c.lists[path]
	if read {
		return items
	}
	data, err := file.Read(path)
	if err != nil {
		c.reportUnreadable(path, err)
	}
	data = decode.WithoutBOM(data)
	if hasListItem.Match(data) {
		items, err = parseList(data)
		if err != nil && mentionsModule.Match(data) {
			c.reportUnreadable(path, err)
		}
	}
	c.lists[path] = items
	return items
}

// readNamed reads a file that the user named, which must hold plays or tasks.
func readNamed(path string) ([]*yaml.Node, error) {
	data, err := file.Read(path)
	if err != nil {
		return nil, err
	}
	items, err := parseList(decode.WithoutBOM(data))
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w; fix its syntax, and check again", err)
	case strings.HasPrefix(string(data), "$ANSIBLE_VAULT;"):
		return nil, errors.New("it is encrypted with Ansible Vault; check a decrypted copy")
	case isEmptyTaskFile(path, data):
	case !slices.ContainsFunc(items, isPlayOrTask):
		return nil, errors.New("it is not a list of plays or tasks; name a playbook, a role or a directory that holds some")
	}
	return items, nil
}

// isEmptyTaskFile reports whether a file is an empty task or handler file of a role.
// Ansible accepts that, but not an empty playbook.
func isEmptyTaskFile(path string, data []byte) bool {
	var items []any
	directory := filepath.Base(filepath.Dir(path))
	return (directory == "tasks" || directory == "handlers") && yaml.Unmarshal(data, &items) == nil && len(items) == 0
}

// parseList returns the items of a YAML document's top-level list, or nothing if the top level is not a list.
func parseList(data []byte) ([]*yaml.Node, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(data, &document); err != nil || len(document.Content) == 0 {
		return nil, err
	}
	return itemsOf(document.Content[0]), nil
}

// nonActionKeys are Ansible's keywords, and the keys of an entry in requirements.yml.
var nonActionKeys = strings.Fields(`
	always any_errors_fatal args async become become_exe become_flags become_method become_user changed_when check_mode collections
	connection debugger delay delegate_facts delegate_to diff environment failed_when handlers ignore_errors ignore_unreachable listen
	loop loop_control module_defaults name no_log notify poll port register remote_user rescue retries roles run_once static tags tasks
	throttle timeout until vars when
	scm src version`)

// isPlayOrTask reports whether an item has hosts, or else exactly one action, as Ansible demands of a task.
func isPlayOrTask(item *yaml.Node) bool {
	actions := 0
	for key := range fieldsOf(item) {
		if !slices.Contains(nonActionKeys, key) && !strings.HasPrefix(key, "with_") {
			actions++
		}
	}
	return actions == 1 || isPlay(item)
}

// canonicalDirectory returns the first path by which a directory was reached, so that symlinks give it no second name.
func (c *checker) canonicalDirectory(path string) string {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return path
	}
	target, err := filepath.EvalSymlinks(absolute)
	if err != nil {
		return path
	}
	if c.directories[target] == "" {
		c.directories[target] = path
	}
	return c.directories[target]
}

// canonicalFile returns a file's path within its canonical directory.
// The file itself is not resolved, because Ansible looks for its includes next to a symlink, not next to the target.
func (c *checker) canonicalFile(path string) string {
	return filepath.Join(c.canonicalDirectory(filepath.Dir(path)), filepath.Base(path))
}
