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
	generatedNotice = "<!-- `make reference` writes this page from the plugin's DOCUMENTATION block. -->\n\n"
	clusterPage     = "cluster-options.md"
	indexHeader     = "# Reference\n\n" +
		"Each name is in the collection `kubeplay.core`. \"Since\" marks what `kubernetes.core` lacks.\n\n" +
		"| Name | Type | Purpose |\n|---|---|---|\n"
)

// Pages returns the text of each page by its file name: one for each plugin, the cluster options and the index.
func Pages(plugins []Plugin) map[string]string {
	plugins = slices.SortedFunc(slices.Values(plugins), func(a, b Plugin) int {
		return cmp.Or(strings.Compare(b.Kind, a.Kind), strings.Compare(a.Name, b.Name))
	})
	shared := clusterOptions(plugins)
	pages := map[string]string{clusterPage: generatedNotice + "# Options for reaching a cluster\n\n" +
		"Each falls back to the variable `K8S_AUTH_` plus its name in capitals, and `strict` to `KUBEPLAY_STRICT`.\n" +
		"[Authentication](../authentication.md) says how they combine.\n" + optionTable(shared)}
	index := []string{generatedNotice + indexHeader}
	for _, plugin := range plugins {
		pages[plugin.file()] = page(plugin, shared)
		index = append(index, tableRow("["+plugin.Name+"]("+plugin.file()+")", plugin.Kind, plugin.Doc.ShortDescription))
	}
	pages["README.md"] = strings.Join(index, "")
	return pages
}

// clusterOptions returns the options for reaching a cluster.
// It finds them as the options that two otherwise unrelated modules share.
func clusterOptions(plugins []Plugin) map[string]Entry {
	optionsOf := func(name string) map[string]Entry {
		return plugins[slices.IndexFunc(plugins, func(p Plugin) bool { return p.Name == name })].Doc.Options
	}
	shared := maps.Clone(optionsOf("k8s_cluster_info"))
	maps.DeleteFunc(shared, func(name string, entry Entry) bool { return !reflect.DeepEqual(optionsOf("k8s_token")[name], entry) })
	return shared
}

// page returns one plugin's page. If the plugin takes all the shared options, the page links to them in place of listing them.
func page(p Plugin, shared map[string]Entry) string {
	text := fmt.Sprintf("%s# %s\n\n%s.", generatedNotice, strings.TrimSuffix(p.Name+" "+p.Kind, " module"), p.Doc.ShortDescription)
	if p.Doc.VersionAdded != "" {
		text += " Since " + p.Doc.VersionAdded + "."
	}
	text += "\n" + bulletList(p.Doc.Description)
	if len(p.Doc.Attributes) > 0 {
		support := func(name string) string {
			attribute := p.Doc.Attributes[name]
			return tableRow("`"+name+"`", strings.Join(append([]string{attribute.Support}, attribute.Details...), ". "))
		}
		text += "\n| Attribute | Support |\n|---|---|\n" + support("check_mode") + support("diff_mode")
	}
	if examples := strings.TrimSpace(p.Examples); examples != "" {
		text += "\n## Examples\n\n```yaml\n" + examples + "\n```\n"
	}
	own := maps.Clone(p.Doc.Options)
	maps.DeleteFunc(own, func(name string, entry Entry) bool { return reflect.DeepEqual(shared[name], entry) })
	if len(p.Doc.Options) > 0 {
		text += "\n## Options\n"
	}
	if len(own) == len(p.Doc.Options)-len(shared) {
		text += "\nIt also takes the [options for reaching a cluster](" + clusterPage + ").\n" + optionTable(own)
	} else {
		text += optionTable(p.Doc.Options)
	}
	if len(p.Return) > 0 {
		text += "\n## Results\n\n| Key | Type | Meaning | Sample |\n|---|---|---|---|\n" + entryRows("", p.Return, resultRow)
	}
	if len(p.Doc.Notes) > 0 {
		text += "\n## Notes\n" + bulletList(p.Doc.Notes)
	}
	return text
}

func bulletList(items []string) string { return "\n- " + markdown(strings.Join(items, "\n- ")) + "\n" }

func optionTable(options map[string]Entry) string {
	if len(options) == 0 {
		return ""
	}
	return "\n| Option | Type | Default | Meaning |\n|---|---|---|---|\n" + entryRows("", options, optionRow)
}

// entryRows formats a table row for each entry, in order of name. Nested entries follow their parent, under dotted names.
func entryRows(prefix string, entries map[string]Entry, format func(string, Entry) string) (text string) {
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		entry := entries[name]
		text += format("`"+prefix+name+"`", entry)
		text += entryRows(prefix+name+".", entry.Suboptions, format)
		text += entryRows(prefix+name+".", entry.Contains, format)
	}
	return text
}

// optionRow formats an option's type, default and meaning. The meaning includes its choices, aliases and variables.
func optionRow(name string, e Entry) string {
	var variables []string
	for _, variable := range slices.Concat(e.Vars, e.Env) {
		variables = append(variables, variable.Name)
	}
	meaning := strings.Join(e.Description, " ")
	meaning += listSentence("One of", e.Choices) + listSentence("Also named", e.Aliases) + listSentence("Set by", variables)
	if e.VersionAdded != "" && e.VersionAddedCollection == "kubeplay.core" {
		meaning += " Since " + e.VersionAdded + "."
	}
	if e.Required {
		return tableRow(name, typeOf(e), "required", meaning)
	}
	return tableRow(name, typeOf(e), inlineCode(e.Default), meaning)
}

func resultRow(name string, e Entry) string {
	meaning := strings.Join(e.Description, " ")
	if e.Returned != "" {
		meaning += " Returned: " + e.Returned + "."
	}
	return tableRow(name, typeOf(e), meaning, inlineCode(e.Sample))
}

// typeOf returns an entry's type, such as "str" or "list of str".
func typeOf(e Entry) string { return strings.TrimSuffix(e.Type+" of "+e.Elements, " of ") }

// listSentence returns a sentence of the heading and the items as code, with a leading space. It is "" if there are no items.
func listSentence[T any](heading string, items []T) string {
	if len(items) == 0 {
		return ""
	}
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = fmt.Sprintf("`%v`", item)
	}
	return " " + heading + " " + strings.Join(quoted, ", ") + "."
}

// inlineCode formats a JSON value as inline code. It is "" for null or a missing value.
func inlineCode(value json.RawMessage) string {
	var compact bytes.Buffer
	if json.Compact(&compact, value) != nil || compact.String() == "null" {
		return ""
	}
	return "`" + compact.String() + "`"
}

// tableRow formats one row of a Markdown table, translating the markup in its cells and escaping them.
func tableRow(cells ...string) string {
	for i, cell := range cells {
		cells[i] = strings.NewReplacer("|", `\|`, "\n", " ").Replace(markdown(cell))
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}
