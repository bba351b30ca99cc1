package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"kubeplay/internal/setup/install"
)

// These rules are not in the table of rules, because their messages depend on the task.
const (
	unknownNamesRule = "unknown-names"
	importsRule      = "imports"
	toolsRule        = "tools"
)

// evaluate records the findings for one task: an install of a tool that is no longer
// needed, an unknown module or option, and each rule that matches.
func (c *checker) evaluate(t *task) {
	report := func(level Level, id, message, remedy string) {
		c.findings[Finding{File: t.file, Line: t.node.Line, Level: level, Rule: id, Message: message, Remedy: remedy}] = true
	}
	if tool := t.unneededTool(); tool != "" {
		report(Unneeded, toolsRule, "This only installs "+tool+", which kubeplay does not need.",
			"Remove it, unless something else uses that.")
	}
	collections := t.collections
	if t.args["chart_ref"] != nil || t.args["release_namespace"] != nil {
		collections = append(slices.Clip(collections), core) // No other module named helm has these.
	}
	var isKubeplay bool
	t.module, isKubeplay = c.resolve(t.name, collections)
	if !isKubeplay {
		return
	}
	c.files[t.node] = t.file
	c.unchecked[t.node] = c.unchecked[t.node] || t.hasHiddenArgs
	if t.module == "" {
		remedy := "`ansible-doc -l kubeplay.core` lists the modules. To keep this one, install kubeplay without --drop-in."
		if successor := install.Successor(t.name[strings.LastIndexByte(t.name, '.')+1:]); successor != "" {
			remedy = "Use " + successor + "."
		}
		report(Fails, unknownNamesRule, "There is no module "+t.name+".", remedy)
		return
	}
	for _, option := range c.applyDefaults(t) {
		report(Fails, unknownNamesRule, fmt.Sprintf("%s has no option %s.", t.name, option),
			fmt.Sprintf("Remove it; `ansible-doc kubeplay.core.%s` lists the options.", t.module))
	}
	for _, r := range rules {
		if r.modules != nil && !slices.Contains(r.modules, t.module) {
			continue
		}
		switch r.matches(t) {
		case yes:
			report(r.level, r.id, r.message, r.remedy)
		case unknown:
			c.unchecked[t.node] = true
		case no:
		}
	}
}

// applyDefaults merges the module_defaults into the task's arguments, and replaces aliases with the options' own names.
// It returns the arguments that the module does not have.
func (c *checker) applyDefaults(t *task) (unsupported []string) {
	var given fields
	given, t.hasGroupDefaults = c.defaultsFor(t.module, t.scope)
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
