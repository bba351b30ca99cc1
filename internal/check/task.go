package check

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"kubeplay/internal/base/decode"
	"kubeplay/internal/base/file"
)

// call is a module's name and arguments, in whichever syntax the task gives them.
type call struct {
	name string
	args fields
	// freeForm is the text that is not NAME=VALUE, such as the command of a shell task.
	freeForm string
	// hasHiddenArgs is true if Jinja supplies arguments whose names are not known.
	hasHiddenArgs bool
}

// keyValuePair matches NAME=VALUE in Ansible's one-line syntax. A value may have spaces inside quotes or Jinja.
var keyValuePair = regexp.MustCompile(`(?:^|\s)(\w+)=((?:\{\{.*?\}\}|"[^"]*"|'[^']*'|\S)*)`)

// callsIn returns a call for each key of a task, as if every key named a module.
// Ansible's keywords match no rule, so there is no need to filter them out.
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
		for _, match := range keyValuePair.FindAllStringSubmatch(text, -1) {
			c.args[match[1]] = scalar(strings.Trim(match[2], `"'`))
		}
		c.freeForm = strings.TrimSpace(keyValuePair.ReplaceAllString(text, ""))
		c.hasHiddenArgs = hasJinja(c.freeForm) || hasJinja(textOf(keywords["args"]))
		calls = append(calls, c)
	}
	return calls
}

// task is a call with its position and what it inherits.
// Once its module is known, applyDefaults adds the module_defaults to args and replaces aliases with the options' own names.
type task struct {
	call
	scope
	file string
	node *yaml.Node
	// loop is the value of loop or with_items, if any.
	loop *yaml.Node
	// module is the module of kubeplay.core that the task runs.
	module string
	// hasGroupDefaults is true if the module_defaults of an action group apply to it.
	hasGroupDefaults bool
}

// test applies test to an option's value. An option that is not written is unknown if Jinja may supply it.
func (t *task) test(option string, test func(string) bool) truth {
	if t.args[option] == nil && t.hasHiddenArgs {
		return unknown
	}
	return testValue(t.args[option], test)
}

// enabled reports whether a boolean option is true.
func (t *task) enabled(option string) truth { return t.test(option, isTrue) }

// equals reports whether an option has one of the values.
func (t *task) equals(option string, values ...string) truth {
	return t.test(option, func(text string) bool { return slices.Contains(values, text) })
}

// has reports whether any of the options is given. A Jinja value counts as given, unless it may evaluate to omit.
func (t *task) has(options ...string) (found truth) {
	for _, option := range options {
		if node := t.args[option]; hasJinja(textOf(node)) && !strings.Contains(node.Value, "omit") {
			return yes
		}
		found = anyOf(found, t.test(option, anyValue))
	}
	return found
}

// anyItem reports whether any item of a list option passes test. A single value counts as a list of one.
func (t *task) anyItem(option string, test func(*yaml.Node) truth) (found truth) {
	for _, item := range oneOrMany(t.args[option]) {
		found = anyOf(found, test(item))
	}
	return found
}

var (
	kindLine   = regexp.MustCompile(`(?m)^(?:kind|[ \t]{0,4}"kind"):[ \t]*["']?([^"'\s]+)`)
	fileLookup = regexp.MustCompile(`\A\s*\{\{\s*lookup\(\s*["'](?:ansible\.builtin\.)?(?:template|file)["']\s*,\s*["']([^"']+)["']\s*[,)]`)
)

// definesKind reports whether any of the task's objects is of the kind.
// It looks at the kind option, at inline definitions, and in the files and templates that it can find.
func (t *task) definesKind(kind string) truth {
	isKind := func(text string) bool { return strings.EqualFold(text, kind) }
	// A text with no kind line, or a file that is not found, may be of any kind unless the kind option gives it.
	inText := func(text []byte) truth {
		lines := kindLine.FindAllSubmatch(text, -1)
		if lines == nil {
			return allOf(unknown, t.has("kind").not())
		}
		found := no
		for _, line := range lines {
			found = anyOf(found, testValue(scalar(string(line[1])), isKind))
		}
		return found
	}
	inFile := func(node *yaml.Node) truth {
		return inText(t.readFile(cmp.Or(textOf(fieldsOf(node)["path"]), textOf(node))))
	}
	inDefinition := func(node *yaml.Node) truth {
		if match := fileLookup.FindStringSubmatch(textOf(node)); match != nil {
			return inFile(scalar(match[1]))
		}
		if node.Kind == yaml.MappingNode {
			return testField(node, "kind", isKind)
		}
		return inText([]byte(node.Value))
	}
	return anyOf(
		t.test("kind", isKind),
		t.anyItem("src", inFile),
		t.anyItem("template", inFile),
		t.anyItem("resource_definition", inDefinition),
	)
}

// readFile returns the content of a file that the task names, searching where Ansible does.
// It returns nothing if there is no such file.
func (t *task) readFile(name string) []byte {
	var dirs []string
	for _, top := range []string{cmp.Or(roleOf(t.file), t.playbookDir), filepath.Dir(t.file), t.playbookDir} {
		dirs = append(dirs, filepath.Join(top, "templates"), filepath.Join(top, "files"), top)
	}
	return readText(findFile(strings.TrimPrefix(name, "{{ role_path }}/"), dirs...))
}

// readText returns a file's content without its byte order mark, or nothing if it cannot be read.
func readText(path string) []byte {
	data, _ := file.Read(path)
	return decode.WithoutBOM(data)
}
