// Package ansible implements Ansible's conventions for a module: it validates options, and encodes results and diffs.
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

// documentation is the part of a DOCUMENTATION block that defines options.
type documentation struct {
	Options   Spec
	Fragments []string `yaml:"extends_documentation_fragment"`
}

// readDocumentation parses the DOCUMENTATION block in a plugin's Python source, or in its sidecar YAML file.
func readDocumentation(source []byte, isYAML bool) (documentation, error) {
	var page struct {
		Documentation documentation `yaml:"DOCUMENTATION"`
	}
	if isYAML {
		err := yaml.Unmarshal(source, &page)
		return page.Documentation, err
	}
	block := documentationBlock.FindSubmatch(source)
	if block == nil {
		return documentation{}, errors.New("it has no DOCUMENTATION block")
	}
	err := yaml.Unmarshal(block[1], &page.Documentation)
	return page.Documentation, err
}

// DocumentsResult reports whether the RETURN block of the module at path has the key.
func DocumentsResult(collection fs.FS, path, key string) bool {
	source, _ := fs.ReadFile(collection, path) // LoadSpec reports a file that is missing.
	_, block, _ := strings.Cut(string(source), `RETURN = r"""`)
	return strings.Contains(block, "\n"+key+":\n")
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
