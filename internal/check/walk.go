package check

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// scope is what a task inherits from its play, role and blocks.
type scope struct {
	playbookDir string
	collections []string
	checkMode   *yaml.Node
	// defaults are the values of module_defaults, the outermost first.
	defaults []*yaml.Node
}

// visit identifies a task or a role in one scope. Two scopes count as the same if their innermost keywords are.
type visit struct {
	place               any // a task's node, or a role's directory
	checkMode, defaults *yaml.Node
	collections         string
}

// firstVisit records a visit, and reports whether it is new. This ends every cycle of includes, roles or aliases.
func (c *checker) firstVisit(place any, s scope) bool {
	at := visit{place: place, checkMode: s.checkMode, collections: strings.Join(s.collections, " ")}
	if len(s.defaults) > 0 {
		at.defaults = s.defaults[len(s.defaults)-1]
	}
	first := !c.visited[at]
	c.visited[at] = true
	return first
}

// enter returns the scope inside a play, role, block or task that has these keywords.
func (s scope) enter(keywords fields) scope {
	s.checkMode = cmp.Or(keywords["check_mode"], s.checkMode)
	s.defaults = slices.Concat(s.defaults, oneOrMany(keywords["module_defaults"]))
	if names := oneOrMany(keywords["collections"]); names != nil {
		s.collections = nil
		for _, name := range names {
			s.collections = append(s.collections, textOf(name))
		}
	}
	return s
}

func isPlay(item *yaml.Node) bool { return fieldsOf(item)["hosts"] != nil }

// walkFile checks the plays or tasks of a file. A role's file gets the collections of that role's meta/main.yml.
func (c *checker) walkFile(path string, s scope) {
	c.reached[path] = true
	if role := roleOf(path); role != "" && s.collections == nil {
		s = s.enter(fields{"collections": c.meta(role)["collections"]})
	}
	c.walk(path, c.loadList(path), s)
}

// walk checks a list of plays, blocks and tasks, with the roles and sections inside them.
func (c *checker) walk(path string, items []*yaml.Node, outer scope) {
	for _, item := range items {
		keywords := fieldsOf(item)
		s := outer.enter(keywords)
		if !c.firstVisit(item, s) {
			continue
		}
		if keywords["hosts"] == nil && keywords["block"] == nil {
			c.walkTask(path, item, keywords, s)
			continue
		}
		for _, role := range itemsOf(keywords["roles"]) {
			c.walkRole(path, role, s)
		}
		for _, section := range []string{"pre_tasks", "tasks", "post_tasks", "handlers", "block", "rescue", "always"} {
			c.walk(path, itemsOf(keywords[section]), s)
		}
	}
}

// walkTask evaluates one task, or follows it if it includes a file or a role.
func (c *checker) walkTask(path string, item *yaml.Node, keywords fields, s scope) {
	for _, call := range callsIn(keywords) {
		switch name := strings.TrimPrefix(call.name, "ansible.builtin."); name {
		case "import_playbook", "import_tasks", "include_tasks", "include":
			target := cmp.Or(textOf(call.args["file"]), call.freeForm)
			found := findFile(target, filepath.Dir(path), filepath.Join(roleOf(path), "tasks"), s.playbookDir)
			if name == "import_playbook" {
				c.follow(found, scope{playbookDir: filepath.Dir(found)})
			} else {
				c.follow(found, s.enter(fieldsOf(call.args["apply"])))
			}
		case "import_role", "include_role":
			c.walkRole(path, call.args["name"], s.enter(fieldsOf(call.args["apply"])))
		default:
			c.evaluate(&task{call: call, scope: s, file: path, node: item, loop: cmp.Or(keywords["loop"], keywords["with_items"])})
		}
	}
}

// follow walks an included file. path is "" for one that was not found.
func (c *checker) follow(path string, s scope) {
	if path != "" {
		c.walkFile(c.canonicalFile(path), s)
	}
}

// walkRole checks a role and its dependencies. from is the file that names it.
// All of the role's task files are checked, since Jinja often picks among them.
func (c *checker) walkRole(from string, entry *yaml.Node, s scope) {
	keywords := fieldsOf(entry)
	name := cmp.Or(textOf(entry), textOf(keywords["role"]), textOf(keywords["name"]))
	role := findFile(name, filepath.Join(s.playbookDir, "roles"), filepath.Dir(roleOf(from)), s.playbookDir, "roles")
	if role == "" {
		return
	}
	role = c.canonicalDirectory(role)
	s = s.enter(keywords)
	s.collections = nil
	if !c.firstVisit(role, s) {
		return
	}
	for _, path := range c.scan(role) {
		owner := roleOf(path)
		if owner != "" && c.canonicalDirectory(owner) == role {
			c.walkFile(path, s)
		}
	}
	for _, dependency := range itemsOf(c.meta(role)["dependencies"]) {
		c.walkRole(filepath.Join(role, "tasks", "main.yml"), dependency, s)
	}
}

// roleOf returns the directory of the role whose tasks or handlers a file holds, or "".
func roleOf(path string) string {
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if name := filepath.Base(dir); name == "tasks" || name == "handlers" {
			return filepath.Dir(dir)
		}
	}
	return ""
}

// meta returns the fields of a role's meta/main.yml, and caches them.
func (c *checker) meta(role string) fields {
	if _, read := c.metas[role]; !read {
		var document yaml.Node
		c.metas[role] = nil
		if yaml.Unmarshal(readText(filepath.Join(role, "meta", "main.yml")), &document) == nil && len(document.Content) > 0 {
			c.metas[role] = fieldsOf(document.Content[0])
		}
	}
	return c.metas[role]
}

// findFile returns the path of name in the first directory that has it. It returns "" if none does, or if name has Jinja.
func findFile(name string, dirs ...string) string {
	if name == "" || hasJinja(name) {
		return ""
	}
	if filepath.IsAbs(name) {
		dirs = []string{""}
	}
	for _, dir := range dirs {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

// defaultsFor returns the module_defaults that apply to a module, and whether any came from an action group.
// The module's own defaults override those of its groups.
func (c *checker) defaultsFor(module string, s scope) (args fields, hasGroupDefaults bool) {
	entries := fields{}
	args = fields{}
	named := fields{}
	for _, defaults := range s.defaults {
		maps.Copy(entries, fieldsOf(defaults))
	}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if c.groupContains(key, module) {
			hasGroupDefaults = true
			maps.Copy(args, fieldsOf(entries[key]))
		} else if target, _ := c.resolve(key, nil); target == module {
			named = fieldsOf(entries[key])
		}
	}
	maps.Copy(args, named)
	return args, hasGroupDefaults
}
