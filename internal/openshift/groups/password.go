package groups

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"kubeplay/internal/base/decode"
	"kubeplay/internal/base/file"
)

// readPassword resolves bindPassword, which is a string or a mapping with one of value, env and file.
func readPassword(given any) (string, error) {
	switch given := given.(type) {
	case nil:
		return "", nil
	case string:
		return given, nil
	case map[string]any:
		var source, text string
		for key, value := range given {
			if value == nil || value == "" {
				continue
			}
			var isText bool
			text, isText = value.(string)
			if !isText || source != "" {
				return "", errPasswordForm
			}
			source = key
		}
		return passwordFrom(source, text)
	}
	return "", errPasswordForm
}

var errPasswordForm = errors.New("give text in quotes, or exactly one of value, env and file; keyFile is not supported")

// passwordFrom returns the password from a source, where text is the value itself, a variable's name or a file's path.
func passwordFrom(source, text string) (string, error) {
	switch source {
	case "", "value":
		return text, nil
	case "env":
		if password := os.Getenv(text); password != "" {
			return password, nil
		}
		return "", fmt.Errorf("the variable %s is not set", text)
	case "file":
		content, err := file.Read(text)
		content = decode.WithoutBOM(content) // A password need not be valid text.
		if strings.HasPrefix(string(content), "$ANSIBLE_VAULT;") {
			return "", fmt.Errorf("%s is vaulted: give its text instead, with the file lookup", text)
		}
		return strings.TrimRight(string(content), "\r\n"), err
	}
	return "", errPasswordForm
}
