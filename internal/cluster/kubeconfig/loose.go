package kubeconfig

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/clientcmd/api"
	apiv1 "k8s.io/client-go/tools/clientcmd/api/v1"
	kubeyaml "sigs.k8s.io/yaml"

	"kubeplay/internal/base/decode"
)

// brokenExtension names the extension that marks an invalid entry and holds the reason. It exists only in memory.
const brokenExtension = "kubeplay/broken"

var (
	booleanFields = []string{"insecure-skip-tls-verify", "disable-compression", "provideClusterInfo", "colors"}
	base64Fields  = []string{"certificate-authority-data", "client-certificate-data", "client-key-data"}
)

// DecodeLoosely parses a kubeconfig, and also accepts what kubernetes.core accepts and kubectl rejects. That includes the
// numbers, quoted booleans and folded base64 that a template writes. An invalid entry is only marked, so that it fails just
// the tasks that use it: see EntryError.
func DecodeLoosely(data []byte) (*api.Config, error) {
	documents, _, err := decode.Parse(context.Background(), data)
	if err != nil || len(documents) == 0 {
		return api.NewConfig(), err
	}
	fields, isMapping := documents[0].(map[string]any)
	if !isMapping {
		return nil, errors.New("it is not a YAML mapping")
	}
	coerceScalars("", fields)
	markBroken[apiv1.NamedCluster](fields["clusters"], "cluster")
	markBroken[apiv1.NamedAuthInfo](fields["users"], "user")
	markBroken[apiv1.NamedContext](fields["contexts"], "context")
	return toAPIConfig(fields)
}

// coerceScalars converts each scalar to the type that its field has in a kubeconfig. It modifies lists and mappings in place,
// and leaves the content of extensions as it is.
func coerceScalars(field string, value any) any {
	switch value := value.(type) {
	case nil:
		return nil
	case map[string]any:
		for key, item := range value {
			if key != "extension" {
				value[key] = coerceScalars(key, item)
			}
		}
		return value
	case []any:
		for i, item := range value {
			value[i] = coerceScalars(field, item)
		}
		return value
	}
	text := fmt.Sprint(value)
	if slices.Contains(base64Fields, field) {
		return strings.Join(strings.Fields(text), "")
	}
	if slices.Contains(booleanFields, field) {
		var flag bool
		if kubeyaml.Unmarshal([]byte(text), &flag) == nil {
			return flag
		}
	}
	return text
}

// markBroken replaces each entry of a section that does not decode as an Entry, or shares its name with another, by a brokenEntry.
// bodyKey is the key under which an entry has its settings, such as "cluster".
func markBroken[Entry any](section any, bodyKey string) {
	const duplicate = "two entries have this name"
	entries, _ := section.([]any)
	indexByName := map[string]int{}
	for i, entry := range entries {
		name := Name(entry)
		text, _ := json.Marshal(entry) // It holds only JSON's types.
		if earlier, repeated := indexByName[name]; repeated {
			entries[earlier] = brokenEntry(name, bodyKey, duplicate)
			// client-go rejects the whole file unless the names are unique.
			name = fmt.Sprintf("%s (entry %d)", name, i+1)
			entries[i] = brokenEntry(name, bodyKey, duplicate)
		} else if err := json.Unmarshal(text, new(Entry)); err != nil {
			entries[i] = brokenEntry(name, bodyKey, withoutQuotedContent(err))
		}
		indexByName[name] = i
	}
}

// brokenEntry returns a valid entry that holds nothing but the reason why the real one is invalid.
func brokenEntry(name, bodyKey, reason string) map[string]any {
	extension := map[string]any{"name": brokenExtension, "extension": map[string]any{"reason": reason}}
	return map[string]any{"name": name, bodyKey: map[string]any{"extensions": []any{extension}}}
}

// EntryError returns the reason why DecodeLoosely marked the entry with these extensions as invalid, or nil if it did not.
func EntryError(extensions map[string]runtime.Object) error {
	var mark struct{ Reason string }
	found, ok := extensions[brokenExtension].(*runtime.Unknown)
	if !ok || json.Unmarshal(found.Raw, &mark) != nil {
		return nil
	}
	return errors.New(mark.Reason)
}
