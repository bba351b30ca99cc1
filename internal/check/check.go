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

// checker holds the state of one run.
type checker struct {
	catalog
	// lists caches each file's plays or tasks. It has nil for a file that holds neither.
	lists map[string][]*yaml.Node
	// metas caches each role's meta/main.yml.
	metas   map[string]fields
	visited map[visit]bool
	// directories maps each directory's real path to the first path by which it was reached.
	directories map[string]string
	// reached has the files that have been walked.
	reached map[string]bool
	// localModules are the modules in a library directory. A short name resolves to one of these before one of ours.
	localModules map[string]bool

	findings map[Finding]bool
	// unchecked has every task that would run on kubeplay. It is true for those where some rule's outcome is unknown.
	unchecked map[*yaml.Node]bool
	// files has the file of each of those tasks.
	files map[*yaml.Node]string
}

// Run checks the playbooks, roles and directories at paths against the modules of collection.
func Run(ctx context.Context, collection fs.FS, paths []string) (Report, error) {
	offered, err := readCatalog(collection)
	if err != nil {
		return Report{}, err
	}
	return checkPaths(ctx, offered, paths)
}

// checkPaths checks the playbooks, roles and directories at paths against the modules in offered, and returns the findings.
func checkPaths(ctx context.Context, offered catalog, paths []string) (Report, error) {
	c := &checker{
		catalog:      offered,
		lists:        map[string][]*yaml.Node{},
		metas:        map[string]fields{},
		visited:      map[visit]bool{},
		reached:      map[string]bool{},
		localModules: map[string]bool{},
		findings:     map[Finding]bool{},
		unchecked:    map[*yaml.Node]bool{},
		directories:  map[string]string{},
		files:        map[*yaml.Node]string{},
	}
	var files []string
	for _, path := range paths {
		found, err := c.filesIn(filepath.Clean(path))
		if err != nil {
			return Report{}, err
		}
		files = append(files, found...)
	}
	// Playbooks go first, since the tasks that they include inherit their keywords.
	isPlaybook := func(path string) bool { return slices.ContainsFunc(c.loadList(path), isPlay) }
	if err := c.walkFiles(ctx, files, isPlaybook); err != nil {
		return Report{}, err
	}
	if err := c.walkFiles(ctx, files, func(string) bool { return true }); err != nil {
		return Report{}, err
	}
	return c.report(), nil
}

// walkFiles walks each file that selects accepts, unless an earlier one has led to it.
func (c *checker) walkFiles(ctx context.Context, files []string, selects func(path string) bool) error {
	for _, path := range files {
		if err := ctx.Err(); err != nil {
			return err
		}
		if !c.reached[path] && selects(path) {
			c.walkFile(path, scope{playbookDir: filepath.Dir(path)})
		}
	}
	return nil
}

// filesIn returns the YAML files at a path that the user named. A file that is named directly must hold plays or tasks.
func (c *checker) filesIn(path string) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("%w; name a playbook, a role or a directory that holds some", err)
	}
	if info.IsDir() || filepath.Ext(path) == ".py" {
		return c.scan(path), nil
	}
	items, err := readNamed(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	path = c.canonicalFile(path)
	c.lists[path] = items
	return []string{path}, nil
}

// report returns the findings and the unchecked tasks, sorted by file and line.
func (c *checker) report() Report {
	report := Report{OK: true, Tasks: len(c.unchecked), Findings: slices.AppendSeq([]Finding{}, maps.Keys(c.findings))}
	slices.SortFunc(report.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Message, b.Message))
	})
	report.OK = !slices.ContainsFunc(report.Findings, func(f Finding) bool { return f.Level == Fails })
	for task, incomplete := range c.unchecked {
		if incomplete {
			name := textOf(fieldsOf(task)["name"])
			report.UncheckedTasks = append(report.UncheckedTasks, Task{File: c.files[task], Line: task.Line, Name: name})
		}
	}
	slices.SortFunc(report.UncheckedTasks, func(a, b Task) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Name, b.Name))
	})
	report.Unchecked = len(report.UncheckedTasks)
	return report
}

// scan returns the YAML files under root. On the way it checks each Python file, and reports each path that cannot be read.
func (c *checker) scan(root string) (files []string) {
	// The trailing separator lets the root itself be a link.
	if filepath.Ext(root) != ".py" {
		root += string(filepath.Separator)
	}
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		extension := filepath.Ext(path)
		switch {
		case err != nil:
			c.reportUnreadable(path, err)
		case entry.IsDir() && path != root && shouldSkipDir(path):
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

// skippedDirs are the names of directories that hold no tasks of the user's.
var skippedDirs = []string{"group_vars", "host_vars", "node_modules", "site-packages", "kubeplay-moved-aside"}

// shouldSkipDir reports whether a directory is hidden, is one of skippedDirs, or holds kubeplay.core or a collection that it replaces.
func shouldSkipDir(dir string) bool {
	name := filepath.Base(dir)
	if strings.HasPrefix(name, ".") || slices.Contains(skippedDirs, name) {
		return true
	}
	namespace := filepath.Dir(dir)
	collection := filepath.Base(namespace) + "." + name
	isCollection := filepath.Base(filepath.Dir(namespace)) == "ansible_collections"
	return isCollection && (install.Replaces(collection) || collection == core)
}

// checkPython reports each import in a Python file that a drop-in does not provide by itself.
// It also records a file in a library directory as a local module.
func (c *checker) checkPython(path string) {
	if filepath.Base(filepath.Dir(path)) == "library" {
		c.localModules[strings.TrimSuffix(filepath.Base(path), ".py")] = true
	}
	source, err := file.Read(path)
	if err != nil {
		c.reportUnreadable(path, err)
	}
	for _, statement := range install.Imports(source) {
		finding := Finding{
			File:    path,
			Line:    statement.Line,
			Level:   Fails,
			Rule:    importsRule,
			Message: fmt.Sprintf("The drop-in lacks %s.", statement),
			Remedy:  "Install kubeplay without --drop-in where this plugin is needed.",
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

// reportUnreadable adds a finding for a file that could not be read or parsed.
func (c *checker) reportUnreadable(path string, err error) {
	finding := Finding{
		File:    path,
		Line:    1,
		Level:   Unread,
		Message: err.Error() + ".",
		Remedy:  "If Ansible runs it, fix it and check again.",
	}
	c.findings[finding] = true
}
