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

// Decode reads a kubeconfig that kubectl would accept.
func Decode(data []byte) (*api.Config, error) {
	documents, _, err := decode.Parse(context.Background(), data)
	if err != nil || len(documents) == 0 {
		return api.NewConfig(), err
	}
	return typed(documents[0])
}

func typed(document any) (*api.Config, error) {
	text, _ := json.Marshal(document) // It holds only JSON's types.
	config, err := clientcmd.Load(text)
	if err != nil {
		return nil, errors.New(withoutQuotes(err))
	}
	return config, nil
}

// withoutQuotes cuts a library's error at the words after which it quotes the file's content, tokens included.
func withoutQuotes(err error) string {
	reason := err.Error()
	for _, quoting := range []string{" in list:", ", key:", "map key:", " `", " '"} {
		reason, _, _ = strings.Cut(reason, quoting)
	}
	return reason
}

// parse refuses text of which a rewrite would lose a part. No text is an empty kubeconfig.
func parse(data []byte) (Config, error) {
	documents, warnings, err := decode.Parse(context.Background(), data)
	fields, isMapping := append(documents, map[string]any{})[0].(map[string]any)
	switch {
	case err != nil:
		return nil, err
	case len(warnings) > 0: // They quote the key, which may be a credential that lost its own key.
		place, _, _ := strings.Cut(warnings[0], ":")
		return nil, fmt.Errorf("%s repeats a key, or has one that needs quotes", place)
	case len(documents) > 1:
		return nil, errors.New("it holds more than one YAML document")
	case !isMapping:
		return nil, errors.New("it is not a YAML mapping")
	}
	config := Config(merged(map[string]any{"apiVersion": "v1", "kind": "Config"}, fields))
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

// encode refuses a kubeconfig that kubectl could not load, since one bad entry puts all the others out of use.
func (c Config) encode() ([]byte, error) {
	if _, err := typed(c); err != nil {
		return nil, err
	}
	return yaml.Marshal(c)
}

// Entries returns one of the Sections.
func (c Config) Entries(section string) []any {
	entries, _ := c[section].([]any)
	return entries
}

// Name returns an entry's name, or nothing if it has none.
func Name(entry any) string {
	fields, _ := entry.(map[string]any)
	name, _ := fields["name"].(string)
	return name
}
