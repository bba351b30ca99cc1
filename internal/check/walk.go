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
	playbookFolder string
	collections    []string
	checkMode      *yaml.Node
	// defaults are the values of module_defaults, the outermost first.
	defaults []*yaml.Node
}

// visit tells the scopes of a task or a role apart by their innermost keywords.
type visit struct {
	place               any
	checkMode, defaults *yaml.Node
	collections         string
}

// firstVisit ends every loop of includes, roles or aliases.
func (c *checker) firstVisit(place any, s scope) bool {
	at := visit{place: place, checkMode: s.checkMode, collections: strings.Join(s.collections, " ")}
	if len(s.defaults) > 0 {
		at.defaults = s.defaults[len(s.defaults)-1]
	}
	first := !c.walked[at]
	c.walked[at] = true
	return first
}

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

func (c *checker) walkFile(path string, s scope) {
	c.reached[path] = true
	if role := roleOf(path); role != "" && s.collections == nil {
		s = s.enter(fields{"collections": c.meta(role)["collections"]})
	}
	c.walk(path, c.list(path), s)
}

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

func (c *checker) walkTask(path string, item *yaml.Node, keywords fields, s scope) {
	for _, call := range callsIn(keywords) {
		switch name := strings.TrimPrefix(call.name, "ansible.builtin."); name {
		case "import_playbook", "import_tasks", "include_tasks", "include":
			target := cmp.Or(textOf(call.args["file"]), call.freeForm)
			if found := findFile(target, filepath.Dir(path), filepath.Join(roleOf(path), "tasks"), s.playbookFolder); name == "import_playbook" {
				c.follow(found, scope{playbookFolder: filepath.Dir(found)})
			} else {
				c.follow(found, s.enter(fieldsOf(call.args["apply"])))
			}
		case "import_role", "include_role":
			c.walkRole(path, call.args["name"], s.enter(fieldsOf(call.args["apply"])))
		default:
			c.judge(&task{call: call, scope: s, file: path, node: item, loop: cmp.Or(keywords["loop"], keywords["with_items"])})
		}
	}
}

func (c *checker) follow(path string, s scope) {
	if path != "" {
		c.walkFile(c.canonicalFile(path), s)
	}
}

// walkRole takes all of a role's task files, since Jinja often picks among them.
func (c *checker) walkRole(from string, entry *yaml.Node, s scope) {
	keywords := fieldsOf(entry)
	name := cmp.Or(textOf(entry), textOf(keywords["role"]), textOf(keywords["name"]))
	role := findFile(name, filepath.Join(s.playbookFolder, "roles"), filepath.Dir(roleOf(from)), s.playbookFolder, "roles")
	if role == "" {
		return
	}
	role = c.canonicalDirectory(role)
	s = s.enter(keywords)
	s.collections = nil
	if !c.firstVisit(role, s) {
		return
	}
	for _, path := range c.search(role) {
		owner := roleOf(path)
		if owner != "" && c.canonicalDirectory(owner) == role {
			c.walkFile(path, s)
		}
	}
	for _, dependency := range itemsOf(c.meta(role)["dependencies"]) {
		c.walkRole(filepath.Join(role, "tasks", "main.yml"), dependency, s)
	}
}

// roleOf gives the role whose tasks or handlers a file holds, or "".
func roleOf(path string) string {
	for folder := filepath.Dir(path); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if name := filepath.Base(folder); name == "tasks" || name == "handlers" {
			return filepath.Dir(folder)
		}
	}
	return ""
}

// meta reads a role's meta/main.yml once.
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

// findFile gives "" for a name that is in none of the folders, or that Jinja makes.
func findFile(name string, folders ...string) string {
	if name == "" || hasJinja(name) {
		return ""
	}
	if filepath.IsAbs(name) {
		folders = []string{""}
	}
	for _, folder := range folders {
		if _, err := os.Stat(filepath.Join(folder, name)); err == nil {
			return filepath.Join(folder, name)
		}
	}
	return ""
}

// defaultsFor merges the module_defaults that reach a module, those of its groups first.
func (c *checker) defaultsFor(module string, s scope) (args fields, byGroup bool) {
	entries := fields{}
	args = fields{}
	named := fields{}
	for _, defaults := range s.defaults {
		maps.Copy(entries, fieldsOf(defaults))
	}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if c.reaches(key, module) {
			byGroup = true
			maps.Copy(args, fieldsOf(entries[key]))
		} else if target, _ := c.resolve(key, nil); target == module {
			named = fieldsOf(entries[key])
		}
	}
	maps.Copy(args, named)
	return args, byGroup
}
