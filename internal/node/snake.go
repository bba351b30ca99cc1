package node

import (
	"reflect"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

var (
	afterAcronym = regexp.MustCompile(`([A-Z]+)([A-Z][a-z])`)
	afterWord    = regexp.MustCompile(`([a-z\d])([A-Z])`)
)

// SnakeCase converts a node to the form that the Python client returns: fields in snake case, and unset ones as nil.
// The keys of labels, annotations and resources are data, and stay as they are.
func SnakeCase(node *corev1.Node) (map[string]any, error) {
	object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(node)
	if err != nil {
		return nil, err
	}
	result := snakeFields(object, reflect.TypeFor[corev1.Node]())
	result["api_version"] = "v1"
	result["kind"] = "Node"
	return result, nil
}

// snakeFields converts the JSON form of a struct. It returns a key for every field of structType, whether or not it is set.
func snakeFields(object map[string]any, structType reflect.Type) map[string]any {
	result := map[string]any{}
	for field := range structType.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			key := afterWord.ReplaceAllString(afterAcronym.ReplaceAllString(name, "${1}_$2"), "${1}_$2")
			result[strings.ToLower(key)] = snakeValue(object[name], field.Type)
		}
	}
	return result
}

// snakeValue converts a JSON value whose Go type is goType. It descends into lists and structs, and writes times as Python does.
func snakeValue(value any, goType reflect.Type) any {
	if goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}
	switch value := value.(type) {
	case string:
		if goType == reflect.TypeFor[metav1.Time]() {
			return strings.Replace(value, "Z", "+00:00", 1)
		}
	case []any:
		for i, item := range value {
			value[i] = snakeValue(item, goType.Elem())
		}
	case map[string]any:
		if goType.Kind() == reflect.Struct && goType != reflect.TypeFor[metav1.FieldsV1]() {
			return snakeFields(value, goType)
		}
	}
	return value
}
