package check

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/decode"
	"kubeplay/internal/base/file"
)

// call is a module's name and arguments, however the task spells them.
type call struct {
	name     string
	args     fields
	freeForm string
	// opaque says that Jinja supplies arguments whose names are not known.
	opaque bool
}

// pair matches NAME=VALUE in Ansible's one-line form, where quotes and Jinja hold a value together.
var pair = regexp.MustCompile(`(?:^|\s)(\w+)=((?:\{\{.*?\}\}|"[^"]*"|'[^']*'|\S)*)`)

// callsIn takes every key for a module. Ansible's keywords match no rule, so they need no list.
func callsIn(keywords fields) (calls []call) {
	for name, value := range keywords {
		c := call{name: name, args: fieldsOf(keywords["args"])}
		text := textOf(value)
		maps.Copy(c.args, fieldsOf(value))
		if name == "action" || name == "local_action" {
			c.name, text, _ = strings.Cut(strings.TrimSpace(cmp.Or(text, textOf(c.args["module"]))), " ")
			maps.Copy(c.args, fieldsOf(c.args["args"]))
			delete(c.args, "module")
			delete(c.args, "args")
		}
		for _, match := range pair.FindAllStringSubmatch(text, -1) {
			c.args[match[1]] = scalar(strings.Trim(match[2], `"'`))
		}
		c.freeForm = strings.TrimSpace(pair.ReplaceAllString(text, ""))
		c.opaque = hasJinja(c.freeForm) || hasJinja(textOf(keywords["args"]))
		calls = append(calls, c)
	}
	return calls
}

// task is a call in its place. Once its module is known, args hold its defaults too, by the options' own names.
type task struct {
	call
	scope
	file       string
	node, loop *yaml.Node
	module     string
	// byGroup says that the module_defaults of a group reach it.
	byGroup bool
}

// answer is a truth that Jinja may hide. min is "and", and max is "or".
type answer int

const (
	no answer = iota
	unknown
	yes
)

func (a answer) not() answer { return yes - a }

func known(holds bool) answer {
	if holds {
		return yes
	}
	return no
}

// holds tests a value that is set and that holds no Jinja.
func holds(node *yaml.Node, test func(string) bool) answer {
	if hasJinja(textOf(node)) {
		return unknown
	}
	return known(isSet(node) && test(node.Value))
}

func isTrue(text string) bool {
	value, _ := ansible.ParseBool(text)
	return value
}

func (t *task) test(option string, test func(string) bool) answer {
	if t.args[option] == nil && t.opaque {
		return unknown
	}
	return holds(t.args[option], test)
}

func (t *task) on(option string) answer { return t.test(option, isTrue) }

func (t *task) is(option string, values ...string) answer {
	return t.test(option, func(text string) bool { return slices.Contains(values, text) })
}

// has says whether any of the options is given.
func (t *task) has(options ...string) (found answer) {
	for _, option := range options {
		if node := t.args[option]; hasJinja(textOf(node)) && !strings.Contains(node.Value, "omit") {
			return yes
		}
		found = max(found, t.test(option, func(string) bool { return true }))
	}
	return found
}

// each tests the items of a list, or a value that stands alone.
func (t *task) each(option string, test func(*yaml.Node) answer) (found answer) {
	for _, item := range oneOrMany(t.args[option]) {
		found = max(found, test(item))
	}
	return found
}

// within tests an entry of a mapping that may be Jinja as a whole.
func within(node *yaml.Node, key string, test func(string) bool) answer {
	if hasJinja(textOf(node)) {
		return unknown
	}
	return holds(fieldsOf(node)[key], test)
}

var (
	kindLine = regexp.MustCompile(`(?m)^(?:kind|[ \t]{0,4}"kind"):[ \t]*["']?([^"'\s]+)`)
	lookupOf = regexp.MustCompile(`\A\s*\{\{\s*lookup\(\s*["'](?:ansible\.builtin\.)?(?:template|file)["']\s*,\s*["']([^"']+)["']\s*[,)]`)
)

// defines says whether one of the task's objects is of a kind. It reads the files that it can find.
func (t *task) defines(kind string) answer {
	isKind := func(text string) bool { return strings.EqualFold(text, kind) }
	inText := func(text []byte) answer {
		lines := kindLine.FindAllSubmatch(text, -1)
		if lines == nil {
			return min(unknown, t.has("kind").not())
		}
		found := no
		for _, line := range lines {
			found = max(found, holds(scalar(string(line[1])), isKind))
		}
		return found
	}
	inFile := func(node *yaml.Node) answer {
		return inText(t.readBeside(cmp.Or(textOf(fieldsOf(node)["path"]), textOf(node))))
	}
	return max(t.test("kind", isKind), t.each("src", inFile), t.each("template", inFile), t.each("resource_definition", func(node *yaml.Node) answer {
		if match := lookupOf.FindStringSubmatch(textOf(node)); match != nil {
			return inFile(scalar(match[1]))
		} else if node.Kind == yaml.MappingNode {
			return within(node, "kind", isKind)
		}
		return inText([]byte(node.Value))
	}))
}

// readBeside searches as Ansible does, and gives nothing for a file that it does not find.
func (t *task) readBeside(name string) []byte {
	var folders []string
	for _, top := range []string{cmp.Or(roleOf(t.file), t.playbookFolder), filepath.Dir(t.file), t.playbookFolder} {
		folders = append(folders, filepath.Join(top, "templates"), filepath.Join(top, "files"), top)
	}
	return readText(findFile(strings.TrimPrefix(name, "{{ role_path }}/"), folders...))
}

func readText(path string) []byte {
	data, _ := file.Read(path)
	return decode.WithoutBOM(data)
}
