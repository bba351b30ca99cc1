package redact

import (
	"reflect"
	"regexp"
	"strings"
)

// Kubeconfig returns two states of a kubeconfig for showing side by side, in which a field that may hold a credential
// says only whether it changed. Their clusters, users and contexts must be mappings by name.
func Kubeconfig(before, after map[string]any) (maskedBefore, maskedAfter map[string]any) {
	return maskedFields(before, after, "", "before"), maskedFields(after, before, "", "after")
}

// harmlessField lists what a diff may show. Any other field, such as a plugin's arguments, may hold a credential.
var harmlessField = regexp.MustCompile(`^/(apiVersion|kind|current-context|preferences/colors|\w+/\*/name` +
	`|clusters/\*/cluster/(server|proxy-url|certificate-authority|tls-server-name|insecure-skip-tls-verify|disable-compression)` +
	`|contexts/\*/context/(cluster|user|namespace)` +
	`|users/\*/user/(username|as|as-groups|client-certificate|client-key|tokenFile|auth-provider/name|exec/(apiVersion|command|interactiveMode)))$`)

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
		switch inner, isMapping := value.(map[string]any); {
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

// KubeconfigSecrets finds the credentials among a kubeconfig's users, those in a plugin's variables included.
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
