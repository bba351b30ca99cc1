// Package reference turns what ansible-doc prints as JSON into the pages of docs/reference.
package reference

import (
	"encoding/json"
	"regexp"
	"strings"
)

// Plugin is one plugin's documentation.
type Plugin struct {
	Kind, Name string
	Doc        struct {
		ShortDescription   string `json:"short_description"`
		VersionAdded       string `json:"version_added"`
		Description, Notes paragraphs
		Options            map[string]Entry
		Attributes         map[string]struct {
			Support string
			Details paragraphs
		}
	}
	Examples string
	Return   map[string]Entry
}

// Entry is an option or a result.
type Entry struct {
	Description            paragraphs
	Type, Elements         string
	Required               bool
	Default, Sample        json.RawMessage
	Choices                []any
	Aliases                []string
	Env, Vars              []struct{ Name string }
	Returned               string
	VersionAdded           string `json:"version_added"`
	VersionAddedCollection string `json:"version_added_collection"`
	Suboptions, Contains   map[string]Entry
}

// paragraphs is a description, which a plugin may write as one string or as a list.
type paragraphs []string

func (p *paragraphs) UnmarshalJSON(data []byte) error {
	if !strings.HasPrefix(string(data), "[") {
		data = []byte("[" + string(data) + "]")
	}
	return json.Unmarshal(data, (*[]string)(p))
}

func (p Plugin) file() string { return pageName(p.Kind, p.Name) }

// pageName returns the file name of a plugin's page: NAME.md for a module, and KIND-NAME.md for any other kind.
func pageName(kind, name string) string {
	return strings.TrimPrefix(kind+"-", "module-") + name + ".md"
}

// markup matches Ansible's documentation markup, such as C(text) or M(module).
var markup = regexp.MustCompile(`\b(RV|[BCEIMOPUV])\(((?:[^()]|\([^()]*\))*)\)`)

// markdown translates Ansible's markup to Markdown. A reference to one of our plugins becomes a link to its page.
func markdown(text string) string {
	return markup.ReplaceAllStringFunc(text, func(marked string) string {
		parts := markup.FindStringSubmatch(marked)
		target, kind, isPlugin := strings.Cut(parts[2], "#")
		name, isOurs := strings.CutPrefix(target, "kubeplay.core.")
		switch {
		case parts[1] == "B":
			return "**" + parts[2] + "**"
		case parts[1] == "M" && isOurs:
			return "[" + name + "](" + pageName("module", name) + ")"
		case parts[1] == "P" && isOurs && isPlugin:
			return "[" + name + "](" + pageName(kind, name) + ")"
		}
		return "`" + parts[2] + "`"
	})
}
