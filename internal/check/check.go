// Package check reads playbooks and roles, and finds the tasks that would behave differently than with kubernetes.core.
package check

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"kubeplay/internal/base/file"
	"kubeplay/internal/setup/install"
)

// checker is one run over some paths.
type checker struct {
	catalog
	// lists holds each file's plays or tasks, and nil for a file that holds neither.
	lists  map[string][]*yaml.Node
	metas  map[string]fields
	walked map[visit]bool
	// directories has the first path to each directory, by its real path.
	directories map[string]string
	// reached has the files that a playbook led to.
	reached map[string]bool
	// ownModules are those in a library folder, which a short name means before ours.
	ownModules map[string]bool

	findings map[Finding]bool
	// unjudged has every task of ours, and is true for those that could not be judged in full.
	unjudged map[*yaml.Node]bool
	// files has the file of each of those tasks.
	files map[*yaml.Node]string
}

// Run checks files and folders against the modules of a collection.
func Run(ctx context.Context, collection fs.FS, paths []string) (Report, error) {
	known, err := readCatalog(collection)
	if err != nil {
		return Report{}, err
	}
	c := &checker{
		catalog: known, lists: map[string][]*yaml.Node{}, metas: map[string]fields{}, walked: map[visit]bool{}, reached: map[string]bool{},
		ownModules: map[string]bool{}, findings: map[Finding]bool{}, unjudged: map[*yaml.Node]bool{},
		directories: map[string]string{}, files: map[*yaml.Node]string{},
	}
	var files []string
	for _, path := range paths {
		found, err := c.filesIn(filepath.Clean(path))
		if err != nil {
			return Report{}, err
		}
		files = append(files, found...)
	}
	// Playbooks go first, since their keywords reach the tasks that they include.
	for _, playbooks := range []bool{true, false} {
		for _, path := range files {
			if err := ctx.Err(); err != nil {
				return Report{}, err
			}
			if !c.reached[path] && (!playbooks || slices.ContainsFunc(c.list(path), isPlay)) {
				c.walkFile(path, scope{playbookFolder: filepath.Dir(path)})
			}
		}
	}
	return c.report(), nil
}

// filesIn returns the YAML files of a path that the user named.
func (c *checker) filesIn(path string) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("%w; name a playbook, a role or a directory that holds some", err)
	}
	if info.IsDir() || filepath.Ext(path) == ".py" {
		return c.search(path), nil
	}
	items, err := readNamed(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	path = c.canonicalFile(path)
	c.lists[path] = items
	return []string{path}, nil
}

func (c *checker) report() Report {
	report := Report{OK: true, Tasks: len(c.unjudged), Findings: slices.AppendSeq([]Finding{}, maps.Keys(c.findings))}
	slices.SortFunc(report.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Message, b.Message))
	})
	report.OK = !slices.ContainsFunc(report.Findings, func(f Finding) bool { return f.Level == Fails })
	for task, hidden := range c.unjudged {
		if hidden {
			report.UncheckedTasks = append(report.UncheckedTasks, Task{File: c.files[task], Line: task.Line, Name: textOf(fieldsOf(task)["name"])})
		}
	}
	slices.SortFunc(report.UncheckedTasks, func(a, b Task) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Name, b.Name))
	})
	report.Unjudged = len(report.UncheckedTasks)
	return report
}

// search checks the Python under a folder, and lists the YAML.
func (c *checker) search(root string) (files []string) {
	// The trailing separator lets the root itself be a link.
	if filepath.Ext(root) != ".py" {
		root += string(filepath.Separator)
	}
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch extension := filepath.Ext(path); {
		case err != nil:
			c.noteUnread(path, err)
		case entry.IsDir() && path != root && holdsNoTasks(path):
			return fs.SkipDir
		case entry.IsDir():
		case extension == ".py":
			c.checkPython(c.canonicalFile(path))
		case extension == ".yml" || extension == ".yaml":
			files = append(files, c.canonicalFile(path))
		}
		return nil
	})
	return files
}

// holdsNoTasks also leaves out the collections that kubeplay replaces, and Python's environments.
func holdsNoTasks(folder string) bool {
	name := filepath.Base(folder)
	parent := filepath.Dir(folder)
	collection := filepath.Base(parent) + "." + name
	return strings.HasPrefix(name, ".") || slices.Contains([]string{"group_vars", "host_vars", "node_modules", "site-packages", "kubeplay-moved-aside"}, name) ||
		filepath.Base(filepath.Dir(parent)) == "ansible_collections" && (install.Replaces(collection) || collection == core)
}

func (c *checker) checkPython(path string) {
	if filepath.Base(filepath.Dir(path)) == "library" {
		c.ownModules[strings.TrimSuffix(filepath.Base(path), ".py")] = true
	}
	source, err := file.Read(path)
	if err != nil {
		c.noteUnread(path, err)
	}
	for _, statement := range install.Imports(source) {
		finding := Finding{
			File: path, Line: statement.Line, Level: Fails, Rule: importsRow,
			Message: fmt.Sprintf("The drop-in lacks %s.", statement), Remedy: "Install kubeplay without --drop-in where this plugin is needed.",
		}
		if statement.IsLinked() {
			finding.Level = Differs
			finding.Message = fmt.Sprintf("This imports %s, which the drop-in only links to.", statement)
			finding.Remedy = fmt.Sprintf("Install %s before the drop-in, and keep its Python packages.", statement.Collection)
		}
		if !statement.IsOwn() {
			c.findings[finding] = true
		}
	}
}

func (c *checker) noteUnread(path string, err error) {
	c.findings[Finding{File: path, Line: 1, Level: Unread, Message: err.Error() + ".", Remedy: "If Ansible runs it, mend it and check again."}] = true
}
