package redact

import (
	"reflect"
	"regexp"
	"strings"
)

// Kubeconfig returns masked copies of two states of a kubeconfig, for a diff. A field that may hold a credential shows only
// whether it changed. The clusters, users and contexts must be mappings by name, not lists.
func Kubeconfig(before, after map[string]any) (maskedBefore, maskedAfter map[string]any) {
	return maskedFields(before, after, "", "before"), maskedFields(after, before, "", "after")
}

// harmlessField matches the paths of the fields that a diff may show. Any other field, such as a plugin's arguments, may hold
// a credential.
var harmlessField = regexp.MustCompile(`^/(apiVersion|kind|current-context|preferences/colors|\w+/\*/name` +
	`|clusters/\*/cluster/(server|proxy-url|certificate-authority|tls-server-name|insecure-skip-tls-verify|disable-compression)` +
	`|contexts/\*/context/(cluster|user|namespace)` +
	`|users/\*/user/(username|as|as-groups|client-certificate|client-key|tokenFile|auth-provider/name` +
	`|exec/(apiVersion|command|interactiveMode)))$`)

// maskedFields returns a masked copy of fields, which lie at the path parent. other holds the same fields in the other state.
// The mask of a value that differs from its counterpart is labelled with side, so that the diff shows a change.
func maskedFields(fields, other map[string]any, parent, side string) map[string]any {
	masked := map[string]any{}
	for key, value := range fields {
		path := parent + "/" + key
		if parent == "/clusters" || parent == "/users" || parent == "/contexts" {
			path = parent + "/*"
		}
		counterpart, inBoth := other[key]
		text, _ := value.(string)
		loginInURL := strings.HasPrefix(path, "/clusters/") && strings.ContainsAny(text, "@?")
		inner, isMapping := value.(map[string]any)
		switch {
		case isMapping:
			otherInner, _ := counterpart.(map[string]any)
			masked[key] = maskedFields(inner, otherInner, path, side)
		case value == nil, harmlessField.MatchString(path) && !loginInURL:
			masked[key] = value
		case inBoth && !reflect.DeepEqual(value, counterpart):
			masked[key] = maskedPart + " (" + side + ")"
		default:
			masked[key] = maskedPart
		}
	}
	return masked
}

var secretName = regexp.MustCompile(`(?i)(token|password|secret|key-data|secret_\w*key)$`)

// KubeconfigSecrets returns the credentials in a kubeconfig's users, including those in a plugin's environment variables. name
// is the key under which value is stored.
func KubeconfigSecrets(value any, name string) (secrets []string) {
	switch value := value.(type) {
	case string:
		if secretName.MatchString(name) {
			return []string{value}
		}
	case []any:
		for _, item := range value {
			secrets = append(secrets, KubeconfigSecrets(item, "")...)
		}
	case map[string]any:
		for key, item := range value {
			if variable, named := value["name"].(string); named && key == "value" {
				key = variable
			}
			secrets = append(secrets, KubeconfigSecrets(item, key)...)
		}
	}
	return secrets
}
