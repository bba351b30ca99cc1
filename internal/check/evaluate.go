package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"kubeplay/internal/setup/install"
)

// These rows have findings whose words depend on the task.
const (
	namesRow   = "unknown-names"
	importsRow = "imports"
	toolsRow   = "tools"
)

func (c *checker) judge(t *task) {
	found := func(level Level, row, message, remedy string) {
		c.findings[Finding{File: t.file, Line: t.node.Line, Level: level, Rule: row, Message: message, Remedy: remedy}] = true
	}
	if tool := t.installsOnly(); tool != "" {
		found(Unneeded, toolsRow, "This only installs "+tool+", which kubeplay does not need.", "Remove it, unless something else uses that.")
	}
	collections := t.collections
	if t.args["chart_ref"] != nil || t.args["release_namespace"] != nil {
		collections = append(slices.Clip(collections), core) // No other module named helm has these.
	}
	var ours bool
	t.module, ours = c.resolve(t.name, collections)
	if !ours {
		return
	}
	c.files[t.node] = t.file
	c.unjudged[t.node] = c.unjudged[t.node] || t.opaque
	if t.module == "" {
		remedy := "`ansible-doc -l kubeplay.core` lists the modules. To keep this one, install kubeplay without --drop-in."
		if successor := install.Successor(t.name[strings.LastIndexByte(t.name, '.')+1:]); successor != "" {
			remedy = "Use " + successor + "."
		}
		found(Fails, namesRow, "There is no module "+t.name+".", remedy)
		return
	}
	for _, option := range c.complete(t) {
		found(Fails, namesRow, fmt.Sprintf("%s has no option %s.", t.name, option),
			fmt.Sprintf("Remove it; `ansible-doc kubeplay.core.%s` lists the options.", t.module))
	}
	for _, r := range rules {
		if r.modules != nil && !slices.Contains(r.modules, t.module) {
			continue
		}
		switch r.holds(t) {
		case yes:
			found(r.level, r.row, r.message, r.remedy)
		case unknown:
			c.unjudged[t.node] = true
		case no:
		}
	}
}

// complete adds the task's defaults and gives its options their own names. It returns those that the module lacks.
func (c *checker) complete(t *task) (unsupported []string) {
	var given fields
	given, t.byGroup = c.defaultsFor(t.module, t.scope)
	maps.Copy(given, t.args)
	t.args = fields{}
	for spelling, value := range given {
		if option, has := c.options[t.module][spelling]; has {
			t.args[option] = value
		} else if !hasJinja(spelling) {
			unsupported = append(unsupported, spelling)
		}
	}
	return unsupported
}
