package reference

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

const (
	generated   = "<!-- `make reference` writes this page from the plugin's DOCUMENTATION block. -->\n\n"
	clusterPage = "cluster-options.md"
)

// Pages returns each page's text by its file's name.
func Pages(plugins []Plugin) map[string]string {
	plugins = slices.SortedFunc(slices.Values(plugins), func(a, b Plugin) int {
		return cmp.Or(strings.Compare(b.Kind, a.Kind), strings.Compare(a.Name, b.Name))
	})
	shared := clusterOptions(plugins)
	pages := map[string]string{clusterPage: generated + "# Options for reaching a cluster\n\n" +
		"Each falls back to the variable `K8S_AUTH_` plus its name in capitals, and `strict` to `KUBEPLAY_STRICT`.\n" +
		"[Authentication](../authentication.md) says how they combine.\n" + optionTable(shared)}
	index := []string{generated + "# Reference\n\nEach name is in the collection `kubeplay.core`. \"Since\" marks what `kubernetes.core` lacks.\n\n| Name | Type | Purpose |\n|---|---|---|\n"}
	for _, plugin := range plugins {
		pages[plugin.file()] = page(plugin, shared)
		index = append(index, row("["+plugin.Name+"]("+plugin.file()+")", plugin.Kind, plugin.Doc.ShortDescription))
	}
	pages["README.md"] = strings.Join(index, "")
	return pages
}

// clusterOptions are those that two modules with nothing else in common share.
func clusterOptions(plugins []Plugin) map[string]Entry {
	optionsOf := func(name string) map[string]Entry {
		return plugins[slices.IndexFunc(plugins, func(p Plugin) bool { return p.Name == name })].Doc.Options
	}
	shared := maps.Clone(optionsOf("k8s_cluster_info"))
	maps.DeleteFunc(shared, func(name string, entry Entry) bool { return !reflect.DeepEqual(optionsOf("k8s_token")[name], entry) })
	return shared
}

func page(p Plugin, shared map[string]Entry) string {
	text := fmt.Sprintf("%s# %s\n\n%s.", generated, strings.TrimSuffix(p.Name+" "+p.Kind, " module"), p.Doc.ShortDescription)
	if p.Doc.VersionAdded != "" {
		text += " Since " + p.Doc.VersionAdded + "."
	}
	text += "\n" + list(p.Doc.Description)
	if len(p.Doc.Attributes) > 0 {
		support := func(name string) string {
			return row("`"+name+"`", strings.Join(append([]string{p.Doc.Attributes[name].Support}, p.Doc.Attributes[name].Details...), ". "))
		}
		text += "\n| Attribute | Support |\n|---|---|\n" + support("check_mode") + support("diff_mode")
	}
	if examples := strings.TrimSpace(p.Examples); examples != "" {
		text += "\n## Examples\n\n```yaml\n" + examples + "\n```\n"
	}
	own := maps.Clone(p.Doc.Options)
	maps.DeleteFunc(own, func(name string, entry Entry) bool { return reflect.DeepEqual(shared[name], entry) })
	text += "\n## Options\n"
	if len(own) == len(p.Doc.Options)-len(shared) {
		text += "\nIt also takes the [options for reaching a cluster](" + clusterPage + ").\n" + optionTable(own)
	} else {
		text += optionTable(p.Doc.Options)
	}
	if len(p.Return) > 0 {
		text += "\n## Results\n\n| Key | Type | Meaning | Sample |\n|---|---|---|---|\n" + rows("", p.Return, resultRow)
	}
	if len(p.Doc.Notes) > 0 {
		text += "\n## Notes\n" + list(p.Doc.Notes)
	}
	return text
}

func list(items []string) string { return "\n- " + markdown(strings.Join(items, "\n- ")) + "\n" }

func optionTable(options map[string]Entry) string {
	if len(options) == 0 {
		return ""
	}
	return "\n| Option | Type | Default | Meaning |\n|---|---|---|---|\n" + rows("", options, optionRow)
}

func rows(prefix string, entries map[string]Entry, each func(string, Entry) string) (text string) {
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		entry := entries[name]
		text += each("`"+prefix+name+"`", entry) + rows(prefix+name+".", entry.Suboptions, each) + rows(prefix+name+".", entry.Contains, each)
	}
	return text
}

func optionRow(name string, e Entry) string {
	var variables []string
	for _, variable := range slices.Concat(e.Vars, e.Env) {
		variables = append(variables, variable.Name)
	}
	meaning := strings.Join(e.Description, " ") + listed("One of", e.Choices) + listed("Also named", e.Aliases) + listed("Set by", variables)
	if e.VersionAdded != "" && e.VersionAddedCollection == "kubeplay.core" {
		meaning += " Since " + e.VersionAdded + "."
	}
	if e.Required {
		return row(name, typeOf(e), "required", meaning)
	}
	return row(name, typeOf(e), code(e.Default), meaning)
}

func resultRow(name string, e Entry) string {
	meaning := strings.Join(e.Description, " ")
	if e.Returned != "" {
		meaning += " Returned: " + e.Returned + "."
	}
	return row(name, typeOf(e), meaning, code(e.Sample))
}

func typeOf(e Entry) string { return strings.TrimSuffix(e.Type+" of "+e.Elements, " of ") }

func listed[T any](heading string, items []T) string {
	if len(items) == 0 {
		return ""
	}
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = fmt.Sprintf("`%v`", item)
	}
	return " " + heading + " " + strings.Join(quoted, ", ") + "."
}

func code(value json.RawMessage) string {
	var compact bytes.Buffer
	if json.Compact(&compact, value) != nil || compact.String() == "null" {
		return ""
	}
	return "`" + compact.String() + "`"
}

func row(cells ...string) string {
	for i, cell := range cells {
		cells[i] = strings.NewReplacer("|", `\|`, "\n", " ").Replace(markdown(cell))
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}
