package ansible

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"kubeplay/internal/base/file"
)

// coerce converts a value to the option's type and checks it against the choices.
// Its errors do not show a value of the wrong type, which may be a misplaced secret.
func (o Option) coerce(value any, name string) (any, error) {
	converted, ok := convert(value, o.Type)
	if !ok {
		return nil, fmt.Errorf("argument '%s' is of type %s and we were unable to convert to %s%s",
			name, typeName(value), o.Type, typeHints[o.Type])
	}
	items, isList := converted.([]any)
	if o.Type != "list" || !isList {
		return o.checkChoice(converted, name)
	}
	element := Option{Type: o.Elements, Choices: o.Choices}
	coerced := make([]any, len(items))
	for i, item := range items {
		var err error
		coerced[i], err = element.coerce(item, name)
		if err != nil {
			return nil, err
		}
	}
	return coerced, nil
}

// typeHints end the message for a value that cannot be converted, by option type.
var typeHints = map[string]string{
	"bool": ": use true or false",
	"int":  ": use a whole number",
	"dict": ": use a mapping",
	"list": ": use a list",
}

// checkChoice returns the choice that a value selects, or an error if there is none. Without choices, any value is valid.
func (o Option) checkChoice(value any, name string) (any, error) {
	text, _ := value.(string)
	if o.Choices == nil || slices.Contains(o.Choices, text) {
		return value, nil
	}
	// YAML reads an unquoted true as a boolean, which has become "True" by now.
	if flag, isBool := ParseBool(text); isBool {
		for _, choice := range o.Choices {
			if strings.EqualFold(choice, strconv.FormatBool(flag)) {
				return choice, nil
			}
		}
	}
	return nil, fmt.Errorf("value of %s must be one of: %s, got: %s", name, strings.Join(o.Choices, ", "), text)
}

// convert converts a value to one of Ansible's option types, and reports whether it could. Other types, such as raw, accept
// any value.
func convert(value any, optionType string) (any, bool) {
	switch optionType {
	case "str":
		return pythonString(value), value != nil
	case "path":
		return file.Expand(pythonString(value)), value != nil
	case "bool":
		return ParseBool(value)
	case "int":
		return toInt(value)
	case "list":
		return toList(value)
	case "dict":
		return toDict(value)
	}
	return value, true
}

// ParseBool reads a value as Ansible's bool type does.
func ParseBool(value any) (flag, ok bool) {
	switch strings.ToLower(strings.TrimSpace(pythonString(value))) {
	case "true", "t", "yes", "y", "on", "1", "1.0":
		return true, true
	case "false", "f", "no", "n", "off", "0", "0.0":
		return false, true
	}
	return false, false
}

// toInt converts a whole number, which may be written as a string or a float.
func toInt(value any) (int64, bool) {
	text := strings.TrimSpace(pythonString(value))
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		return whole, true
	}
	number, err := strconv.ParseFloat(text, 64)
	return int64(number), err == nil && number == math.Trunc(number) && math.Abs(number) < 1<<53
}

// toList converts a value to a list. A scalar is split at commas, and a mapping is rejected.
func toList(value any) ([]any, bool) {
	switch value := value.(type) {
	case []any:
		return value, true
	case map[string]any:
		return nil, false
	}
	var items []any
	for item := range strings.SplitSeq(pythonString(value), ",") {
		items = append(items, item)
	}
	return items, true
}

// keyValuePair matches the first key=value pair of a string. The value may be quoted.
var keyValuePair = regexp.MustCompile(`^[ ,]*([^ ,=]+)=("[^"]*"|'[^']*'|[^ ,]*)[ ,]*`)

// toDict converts a value to a mapping. A string may hold JSON, a Python dict, or key=value pairs.
func toDict(value any) (map[string]any, bool) {
	text, isText := value.(string)
	if !isText {
		mapping, ok := value.(map[string]any)
		return mapping, ok
	}
	if strings.HasPrefix(text, "{") {
		return decodeLiteral(text)
	}
	mapping := map[string]any{}
	for text != "" {
		pair := keyValuePair.FindStringSubmatch(text)
		if pair == nil {
			return nil, false
		}
		mapping[pair[1]] = strings.Trim(pair[2], `"'`)
		text = text[len(pair[0]):]
	}
	return mapping, len(mapping) > 0
}
