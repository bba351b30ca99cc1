// Package kubeconfig reads, edits and safely rewrites kubeconfig files.
package kubeconfig

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	kubeyaml "sigs.k8s.io/yaml"

	"kubeplay/internal/textfile"
)

// Config is a kubeconfig as plain values, so that fields unknown to client-go survive an edit.
type Config map[string]any

// Sections are the keys of the lists of named entries.
var Sections = []string{"clusters", "users", "contexts"}

// Decode reads a kubeconfig as kubectl does.
func Decode(data []byte) (*api.Config, error) {
	text, err := decodeText(data)
	if err != nil {
		return nil, err
	}
	return fromText(text)
}

func fromText(text []byte) (*api.Config, error) {
	config, err := clientcmd.Load(text)
	if err != nil {
		return nil, errors.New(withoutQuotes(err) + textfile.Hint(text))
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

// emptyStart matches empty documents before the content, of which the libraries would read only the first.
var emptyStart = regexp.MustCompile(`^(?:(?:---(?:[ \t]+#.*)?|[ \t]*#.*)?[ \t]*\n)*`)

func decodeText(data []byte) ([]byte, error) {
	text, err := textfile.DecodeYAML(data)
	if err != nil {
		return nil, err
	}
	start := emptyStart.Find(text)
	// Blank lines keep the line numbers of errors true.
	return append(bytes.Repeat([]byte("\n"), bytes.Count(start, []byte("\n"))), text[len(start):]...), nil
}

// parse refuses text of which a rewrite would lose a part. No text is an empty kubeconfig.
func parse(data []byte) (Config, error) {
	text, err := decodeText(data)
	if err != nil {
		return nil, err
	}
	if err := checkOneDocument(text); err != nil {
		return nil, err
	}
	if text, err = kubeyaml.YAMLToJSON(text); err != nil {
		return nil, syntaxError(err)
	}
	var fields map[string]any
	if json.Unmarshal(text, &fields) != nil {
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

// checkOneDocument also finds repeated keys.
func checkOneDocument(text []byte) error {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for first := true; ; first = false {
		// Decoding into values would compare every key with every other.
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("%w%s", syntaxError(err), textfile.Hint(text))
		case !first && document.Content[0].Tag != "!!null":
			return errors.New("it holds more than one YAML document")
		}
		if err := checkKeys(&document); err != nil {
			return err
		}
	}
}

func checkKeys(node *yaml.Node) error {
	seen := map[string]bool{}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 {
			if seen[child.Value] {
				return fmt.Errorf("line %d repeats a key", child.Line)
			}
			seen[child.Value] = true
		}
		if err := checkKeys(child); err != nil {
			return err
		}
	}
	return nil
}

var lineNumber = regexp.MustCompile(`line \d+`)

// syntaxError keeps only the place, since the parser's words may quote a credential.
func syntaxError(err error) error {
	return fmt.Errorf("%s is not valid YAML", cmp.Or(lineNumber.FindString(err.Error()), "it"))
}

// encode refuses a kubeconfig that kubectl could not load, since one bad entry puts all the others out of use.
func (c Config) encode() ([]byte, error) {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := errors.Join(encoder.Encode(c), encoder.Close()); err != nil {
		return nil, err
	}
	data := text.Bytes()
	if again, err := parse(data); err != nil || !reflect.DeepEqual(again, c) {
		// The YAML encoder garbles some texts that begin with white space; JSON is YAML too.
		if data, err = json.Marshal(c); err != nil {
			return nil, err
		}
	}
	_, err := Decode(data)
	return data, err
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
