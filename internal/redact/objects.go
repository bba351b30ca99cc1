package redact

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/base/nested"
)

// Object keeps a Secret's values and a Route's key out of messages, where a server or a webhook may quote them.
// It keeps any object's name and namespace readable.
func (m *Mask) Object(object *unstructured.Unstructured) {
	m.ExemptNames(object.GetName(), object.GetNamespace())
	// The kind is still as the task spelled it.
	switch strings.TrimSuffix(strings.ToLower(object.GetKind()), "s") {
	case "route":
		m.Text(nested.Text(object.Object, "spec", "tls", "key"))
	case "secret":
		m.addValues(object.Object["data"])
		m.addValues(object.Object["stringData"])
	}
}

// addValues takes any shape, since a wrong one is just what the server would quote.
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

// Text hides a secret in messages, and each of its lines too, since a message may quote only one, or escape the line ends in a way of its own.
func (m *Mask) Text(text string) {
	for _, part := range append(strings.Split(text, "\n"), text) {
		if len(strings.TrimSpace(part)) >= shortestSecret {
			m.HideInMessages(part)
		}
	}
}

// SecretValue is Text for a value of a Secret, which is hidden even if it is short.
// A single character or a boolean is not: it is in most messages, and hiding it would only show what it is.
func (m *Mask) SecretValue(value string) {
	m.Text(value)
	value = strings.TrimSpace(value)
	if len(value) > 1 && len(value) < shortestSecret && value != "true" && value != "false" {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.short.add(value)
	}
}

// Path hides a file's content that was given where its path, or a list of paths, belongs. An error would quote it whole.
func (m *Mask) Path(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			m.Path(item)
		}
	case string:
		if IsContent(value) {
			m.Text(value)
		}
	}
}

// unlikePath matches several lines, a JSON object, or a key in base64.
var unlikePath = regexp.MustCompile(`\n|^\{.*:|^LS0tLS1CRUdJ|^[\w+/=]{256,}$`)

// IsContent reports whether a text that was given as a path is a file's content instead.
func IsContent(text string) bool { return unlikePath.MatchString(strings.TrimSpace(text)) }

// Template hides what a Template's Secrets hold, and the parameters that go into them, before it is rendered.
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

// URL keeps the credentials in an address out of messages, however a library spells them there.
func (m *Mask) URL(address string) {
	for _, secret := range Secrets(address) {
		m.Text(secret)
	}
}
