// Package ansible speaks Ansible's side of a task: options in, and results and diffs out.
package ansible

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Option is one entry under `options` in a plugin's DOCUMENTATION block.
type Option struct {
	Type       string
	Elements   string
	Default    any
	Required   bool
	Aliases    []string
	Choices    []string
	Suboptions Spec
}

// Spec is a plugin's options by name.
type Spec map[string]Option

var documentationBlock = regexp.MustCompile(`(?s)DOCUMENTATION = r"""(.*?)"""`)

type documentation struct {
	Options   Spec
	Fragments []string `yaml:"extends_documentation_fragment"`
}

// readDocumentation reads a plugin's Python source, or the YAML file that may stand beside it.
func readDocumentation(source []byte, isYAML bool) (documentation, error) {
	var page struct {
		Documentation documentation `yaml:"DOCUMENTATION"`
	}
	var err error
	if isYAML {
		err = yaml.Unmarshal(source, &page)
	} else if block := documentationBlock.FindSubmatch(source); block != nil {
		err = yaml.Unmarshal(block[1], &page.Documentation)
	} else {
		err = errors.New("it has no DOCUMENTATION block")
	}
	return page.Documentation, err
}

// LoadSpec reads the options that the plugin at path documents, with those of its fragments.
func LoadSpec(collection fs.FS, path string) (Spec, error) {
	source, err := fs.ReadFile(collection, path)
	if err != nil {
		return nil, err
	}
	documentation, err := readDocumentation(source, strings.HasSuffix(path, ".yml"))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	spec := Spec{}
	for _, name := range documentation.Fragments {
		fragment, err := LoadSpec(collection, "plugins/doc_fragments/"+strings.TrimPrefix(name, "kubeplay.core.")+".py")
		if err != nil {
			return nil, err
		}
		maps.Copy(spec, fragment)
	}
	maps.Copy(spec, documentation.Options)
	return spec, nil
}
