package kubeconfig

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/clientcmd/api"
	apiv1 "k8s.io/client-go/tools/clientcmd/api/v1"
	kubeyaml "sigs.k8s.io/yaml"

	"kubeplay/internal/textfile"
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
	text, err := decodeText(data)
	if err != nil {
		return nil, err
	}
	var fields map[string]any
	useNumber := func(decoder *json.Decoder) *json.Decoder { decoder.UseNumber(); return decoder }
	if err := kubeyaml.Unmarshal(text, &fields, useNumber); err != nil {
		return nil, errors.New(withoutQuotes(err) + textfile.Hint(text))
	} else if fields == nil {
		return api.NewConfig(), nil
	}
	retype("", fields)
	markBroken[apiv1.NamedCluster](fields["clusters"], "cluster")
	markBroken[apiv1.NamedAuthInfo](fields["users"], "user")
	markBroken[apiv1.NamedContext](fields["contexts"], "context")
	if text, err = json.Marshal(fields); err != nil {
		return nil, err
	}
	return fromText(text)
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

// Broken returns why an entry with these extensions could not be read, or nil.
func Broken(extensions map[string]runtime.Object) error {
	var mark struct{ Reason string }
	if found, is := extensions[brokenExtension].(*runtime.Unknown); !is || json.Unmarshal(found.Raw, &mark) != nil {
		return nil
	}
	return errors.New(mark.Reason)
}
