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

// brokenExtension stands in an entry's place, in memory only, and holds the reason.
const brokenExtension = "kubeplay/broken"

var (
	booleanFields = []string{"insecure-skip-tls-verify", "disable-compression", "provideClusterInfo", "colors"}
	base64Fields  = []string{"certificate-authority-data", "client-certificate-data", "client-key-data"}
)

// DecodeLoosely also reads what kubernetes.core reads and kubectl refuses: the numbers, quoted booleans and folded
// base64 that a template writes, and an entry that is broken. Broken tells such an entry when it is used.
func DecodeLoosely(data []byte) (*api.Config, error) {
	documents, _, err := decode.Parse(context.Background(), data)
	if err != nil || len(documents) == 0 {
		return api.NewConfig(), err
	}
	fields, isMapping := documents[0].(map[string]any)
	if !isMapping {
		return nil, errors.New("it is not a YAML mapping")
	}
	retype("", fields)
	markBroken[apiv1.NamedCluster](fields["clusters"], "cluster")
	markBroken[apiv1.NamedAuthInfo](fields["users"], "user")
	markBroken[apiv1.NamedContext](fields["contexts"], "context")
	return typed(fields)
}

// retype gives each scalar the type that its field has. It alters lists and mappings in place.
func retype(field string, value any) any {
	switch value := value.(type) {
	case nil:
		return nil
	case map[string]any:
		for key, item := range value {
			if key != "extension" {
				value[key] = retype(key, item)
			}
		}
		return value
	case []any:
		for i, item := range value {
			value[i] = retype(field, item)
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

func markBroken[Entry any](section any, body string) {
	entries, _ := section.([]any)
	first := map[string]int{}
	for i, entry := range entries {
		name := Name(entry)
		broken := func(reason string) map[string]any {
			return map[string]any{"name": name, body: map[string]any{"extensions": []any{map[string]any{"name": brokenExtension, "extension": map[string]any{"reason": reason}}}}}
		}
		text, _ := json.Marshal(entry) // It was read from JSON.
		if earlier, repeated := first[name]; repeated {
			entries[earlier] = broken("two entries have this name")
			name = fmt.Sprintf("%s (entry %d)", name, i+1)
			entries[i] = broken("two entries have this name")
		} else if err := json.Unmarshal(text, new(Entry)); err != nil {
			entries[i] = broken(withoutQuotes(err))
		}
		first[name] = i
	}
}

// EntryError returns why an entry with these extensions could not be read, or nil.
func EntryError(extensions map[string]runtime.Object) error {
	var mark struct{ Reason string }
	if found, is := extensions[brokenExtension].(*runtime.Unknown); !is || json.Unmarshal(found.Raw, &mark) != nil {
		return nil
	}
	return errors.New(mark.Reason)
}
