package redact

import (
	"encoding/base64"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/base/nested"
)

// Object keeps a Secret's values and a Route's key out of messages, where a server or a webhook may quote them.
func (m *Mask) Object(object *unstructured.Unstructured) {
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
		m.Text(text)
		if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
			m.Text(string(decoded))
		}
	}
}

// Text hides a secret in messages, and each of its lines too, since a message may quote only one, or escape the line ends in a way of its own.
func (m *Mask) Text(text string) {
	for _, part := range append(strings.Split(text, "\n"), text) {
		if len(strings.TrimSpace(part)) >= shortestSecret {
			m.InMessages(part)
		}
	}
}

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
