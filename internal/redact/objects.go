package redact

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/base/nested"
)

// Object hides a Secret's values and a Route's key in messages, where a server or a webhook may quote them. It also exempts
// the object's name and namespace from masking.
func (m *Mask) Object(object *unstructured.Unstructured) {
	m.ExemptNames(object.GetName(), object.GetNamespace())
	// The kind is not resolved yet, so it may be in lower case or plural.
	switch strings.TrimSuffix(strings.ToLower(object.GetKind()), "s") {
	case "route":
		m.HideLines(nested.Text(object.Object, "spec", "tls", "key"))
	case "secret":
		m.addValues(object.Object["data"])
		m.addValues(object.Object["stringData"])
	}
}

// addValues passes each scalar in value to SecretValue, both as it is and decoded from base64. It accepts any shape, because a
// malformed value is just what the server would quote in its error.
func (m *Mask) addValues(value any) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for _, item := range value {
			m.addValues(item)
		}
	case []any:
		for _, item := range value {
			m.addValues(item)
		}
	default:
		text := fmt.Sprint(value)
		m.SecretValue(text)
		if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
			m.SecretValue(string(decoded))
		}
	}
}

// HideLines hides a secret in messages, unless it is shorter than shortestSecret. It also hides each line separately, because a
// message may quote only one line, or escape line breaks in its own way.
func (m *Mask) HideLines(text string) {
	for _, part := range append(strings.Split(text, "\n"), text) {
		if len(strings.TrimSpace(part)) >= shortestSecret {
			m.HideInMessages(part)
		}
	}
}

// SecretValue is Text for a value of a Secret, which is hidden even if it is short. The exceptions are a single character and
// a boolean: they occur in most messages, so masking them would reveal the value.
func (m *Mask) SecretValue(value string) {
	m.HideLines(value)
	value = strings.TrimSpace(value)
	if len(value) > 1 && len(value) < shortestSecret && value != "true" && value != "false" {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.short.add(value)
	}
}

// Path hides a value in messages if it is a file's content that was given in place of a path, because an error would quote it.
// value is a string or a list of strings.
func (m *Mask) Path(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			m.Path(item)
		}
	case string:
		if IsContent(value) {
			m.HideLines(value)
		}
	}
}

// looksLikeContent matches several lines, a JSON object, or a key in base64.
var looksLikeContent = regexp.MustCompile(`\n|^\{.*:|^LS0tLS1CRUdJ|^[\w+/=]{256,}$`)

// IsContent reports whether a text that was given as a path is a file's content instead.
func IsContent(text string) bool { return looksLikeContent.MatchString(strings.TrimSpace(text)) }

// Template hides the values of the Secrets and the keys of the Routes in an OpenShift Template, and the parameters that they
// use.
func (m *Mask) Template(template *unstructured.Unstructured) {
	var contents strings.Builder
	for _, object := range nested.Maps(template.Object, "objects") {
		m.Object(&unstructured.Unstructured{Object: object})
		contents.WriteString(nested.Text(object, "spec", "tls", "key"))
		if object["kind"] == "Secret" {
			fmt.Fprint(&contents, object["data"], object["stringData"])
		}
	}
	for _, parameter := range nested.Maps(template.Object, "parameters") {
		if strings.Contains(contents.String(), fmt.Sprintf("{%v}", parameter["name"])) {
			m.addValues(parameter["value"])
		}
	}
}

// URL hides the credentials of an address in messages, in each form in which a library may quote them.
func (m *Mask) URL(address string) {
	for _, secret := range URLSecrets(address) {
		m.HideLines(secret)
	}
}
