// Package kubeconfig reads, edits and safely rewrites kubeconfig files.
package kubeconfig

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/yaml"

	"kubeplay/internal/base/decode"
)

// Config is a kubeconfig as plain values, so that fields unknown to client-go survive an edit.
type Config map[string]any

// Sections are the keys of the lists of named entries.
var Sections = []string{"clusters", "users", "contexts"}

// Decode parses a kubeconfig, and rejects one that kubectl would reject. Empty data is an empty kubeconfig.
func Decode(data []byte) (*api.Config, error) {
	documents, _, err := decode.Parse(context.Background(), data)
	if err != nil || len(documents) == 0 {
		return api.NewConfig(), err
	}
	return toAPIConfig(documents[0])
}

// toAPIConfig converts a decoded document to client-go's type, with client-go's validation.
func toAPIConfig(document any) (*api.Config, error) {
	text, _ := json.Marshal(document) // It holds only JSON's types.
	config, err := clientcmd.Load(text)
	if err != nil {
		return nil, errors.New(withoutQuotedContent(err))
	}
	return config, nil
}

// withoutQuotedContent returns the text of a library's error, up to where it starts to quote the file. The quoted part may
// hold a token.
func withoutQuotedContent(err error) string {
	reason := err.Error()
	for _, quoting := range []string{" in list:", ", key:", "map key:", " `", " '"} {
		reason, _, _ = strings.Cut(reason, quoting)
	}
	return reason
}

// parse reads a kubeconfig for editing, and fills in the top-level fields that it lacks. Empty data is an empty kubeconfig. It
// rejects a file that would lose content when rewritten, such as one with a duplicate key or a second document.
func parse(data []byte) (Config, error) {
	documents, warnings, err := decode.Parse(context.Background(), data)
	if err != nil {
		return nil, err
	}
	if len(documents) == 0 {
		documents = []any{map[string]any{}}
	}
	fields, isMapping := documents[0].(map[string]any)
	switch {
	case len(warnings) > 0:
		// Only the position is reported. The rest quotes the key, which in a damaged file may be a credential.
		place, _, _ := strings.Cut(warnings[0], ":")
		return nil, fmt.Errorf("%s repeats a key, or has one that needs quotes", place)
	case len(documents) > 1:
		return nil, errors.New("it holds more than one YAML document")
	case !isMapping:
		return nil, errors.New("it is not a YAML mapping")
	}
	config := Config(deepMerge(map[string]any{"apiVersion": "v1", "kind": "Config"}, fields))
	if config["kind"] != "Config" {
		return nil, errors.New("its kind is not Config")
	}
	for _, section := range Sections {
		entries, isList := config[section].([]any)
		if !isList && config[section] != nil {
			return nil, fmt.Errorf("its %s are not a list", section)
		}
		config[section] = append([]any{}, entries...)
	}
	if config["preferences"] == nil {
		config["preferences"] = map[string]any{}
	}
	if config["current-context"] == nil {
		config["current-context"] = ""
	}
	return config, nil
}

// encode returns the kubeconfig as YAML. It rejects one that kubectl could not load, because one bad entry makes the whole
// file unusable.
func (c Config) encode() ([]byte, error) {
	if _, err := toAPIConfig(c); err != nil {
		return nil, err
	}
	return yaml.Marshal(c)
}

// Entries returns the entries in one of the Sections.
func (c Config) Entries(section string) []any {
	entries, _ := c[section].([]any)
	return entries
}

// Name returns an entry's name, or "" if it has none.
func Name(entry any) string {
	fields, _ := entry.(map[string]any)
	name, _ := fields["name"].(string)
	return name
}
