package decode

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// The numbers of YAML 1.1 as Ansible reads them, except for base 60, which would turn the ports 22:22 into 1342.
var (
	integerPattern   = regexp.MustCompile(`^[-+]?(0b_*[01][01_]*|0x_*[0-9a-fA-F][0-9a-fA-F_]*|0[0-7_]*|[1-9][0-9_]*)$`)
	floatPattern     = regexp.MustCompile(`^([-+]?[0-9][0-9_]*\.[0-9_]*|\.[0-9][0-9_]*)([eE][-+][0-9]+)?$`)
	nonFinitePattern = regexp.MustCompile(`^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$`)
)

var (
	errNotFinite  = errors.New("the number is infinite or NaN, which Kubernetes cannot store; quote it if it is text")
	errUnknownTag = errors.New("unsupported YAML tag; quote a value that starts with '!'")
)

// keywords are the plain scalars that mean a boolean or null. A lone y or n is not among them.
var keywords = map[string]any{
	"": nil, "~": nil, "null": nil, "Null": nil, "NULL": nil,
	"true": true, "True": true, "TRUE": true, "false": false, "False": false, "FALSE": false,
	"yes": true, "Yes": true, "YES": true, "no": false, "No": false, "NO": false,
	"on": true, "On": true, "ON": true, "off": false, "Off": false, "OFF": false,
}

// isPlain reports whether a node is a scalar with no quotes, block indicator or tag.
func isPlain(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.Style == 0
}

// isTagged reports whether a node has an explicit tag, such as !!str.
func isTagged(node *yaml.Node) bool {
	return node.Style&yaml.TaggedStyle != 0
}

// scalarValue returns the value of a scalar node. One that is quoted or a block is a string, unless it has a tag.
func scalarValue(node *yaml.Node) (any, error) {
	switch {
	case isPlain(node):
		return plainValue(node.Value)
	case isTagged(node):
		return taggedValue(node.Tag, node.Value)
	}
	return node.Value, nil
}

// plainValue resolves an unquoted scalar to null, a boolean, a number or a string, as Ansible does.
func plainValue(text string) (any, error) {
	if value, ok := keywords[text]; ok {
		return value, nil
	}
	switch {
	case !strings.ContainsAny(text[:1], "+-.0123456789"):
		return text, nil
	case integerPattern.MatchString(text):
		return parseInteger(text)
	case floatPattern.MatchString(text):
		return parseFloat(text)
	case nonFinitePattern.MatchString(text):
		return nil, errNotFinite
	}
	return text, nil
}

// taggedValue converts a scalar to the type that its tag names.
func taggedValue(tag, text string) (any, error) {
	switch tag {
	case "!!str", "!!timestamp":
		return text, nil
	case "!!null":
		return nil, nil
	case "!!int":
		return parseInteger(text)
	case "!!float":
		return parseFloat(text)
	case "!!binary":
		return parseBinary(text)
	case "!!bool":
		if value, ok := keywords[strings.ToLower(text)].(bool); ok {
			return value, nil
		}
		return nil, errors.New("the value tagged !!bool is neither true nor false")
	}
	return nil, errUnknownTag
}

// parseInteger returns an int64, or a json.Number for an integer that does not fit in one.
func parseInteger(text string) (any, error) {
	text = strings.ReplaceAll(text, "_", "")
	if small, err := strconv.ParseInt(text, 0, 64); err == nil {
		return small, nil
	}
	if len(text) > maxDigits {
		return nil, fmt.Errorf("the integer is longer than the limit of %d digits; quote it if it is text", maxDigits)
	}
	large, ok := new(big.Int).SetString(text, 0)
	if !ok {
		return nil, errors.New("the value is not an integer")
	}
	return json.Number(large.String()), nil
}

// parseFloat returns a float64. It rejects infinity and NaN, which JSON cannot hold.
func parseFloat(text string) (any, error) {
	number, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	if math.IsInf(number, 0) || math.IsNaN(number) || nonFinitePattern.MatchString(text) {
		return nil, errNotFinite
	}
	if err != nil {
		return nil, errors.New("the value is not a number")
	}
	return number, nil
}

// parseBinary decodes the base64 of a !!binary scalar, which must hold UTF-8 text.
func parseBinary(text string) (any, error) {
	decoded, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
	if err != nil {
		return nil, errors.New("the value tagged !!binary is not base64")
	}
	if !utf8.Valid(decoded) {
		return nil, errors.New("the value tagged !!binary is not text once decoded; " +
			"drop the tag, and put the base64 in a Secret's data or a ConfigMap's binaryData")
	}
	return string(decoded), nil
}
