package module

import (
	"encoding/base64"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/ansible"
	"kubeplay/internal/nested"
)

// maskSecretValues keeps a Secret's values and a Route's key out of messages, where a server or a webhook may quote them.
func (t *task) maskSecretValues(object *unstructured.Unstructured) {
	// The kind is still as the task spelled it.
	switch strings.TrimSuffix(strings.ToLower(object.GetKind()), "s") {
	case "route":
		key := nested.Text(object.Object, "spec", "tls", "key")
		t.maskText(key)
	case "secret":
		t.maskValues(object.Object["data"])
		t.maskValues(object.Object["stringData"])
	}
}

// maskValues takes any shape, since a wrong one is just what the server would quote.
func (t *task) maskValues(value any) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for _, item := range value {
			t.maskValues(item)
		}
	case []any:
		for _, item := range value {
			t.maskValues(item)
		}
	default:
		text := fmt.Sprint(value)
		t.maskText(text)
		if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
			t.maskText(string(decoded))
		}
	}
}

// maskText hides each line too, since a message may quote only one, or escape the line ends in a way of its own.
func (t *task) maskText(text string) {
	for _, part := range append(strings.Split(text, "\n"), text) {
		if len(strings.TrimSpace(part)) >= ansible.ShortestTelling {
			t.mask.InMessages(part)
		}
	}
}

// maskTemplateSecrets hides what a Template's Secrets hold, and the parameters that go into them, before it is rendered.
func (t *task) maskTemplateSecrets(template *unstructured.Unstructured) {
	var contents strings.Builder
	objects, _ := template.Object["objects"].([]any)
	for _, item := range objects {
		object, _ := item.(map[string]any)
		t.maskSecretValues(&unstructured.Unstructured{Object: object})
		key := nested.Text(object, "spec", "tls", "key")
		contents.WriteString(key)
		if object["kind"] == "Secret" {
			fmt.Fprint(&contents, object["data"], object["stringData"])
		}
	}
	parameters, _ := template.Object["parameters"].([]any)
	for _, item := range parameters {
		parameter, _ := item.(map[string]any)
		if strings.Contains(contents.String(), fmt.Sprintf("{%v}", parameter["name"])) {
			t.maskValues(parameter["value"])
		}
	}
}
