package program

import (
	"encoding/json"
	"fmt"
	"regexp"
)

var (
	// JSON may hold these characters as they are, and YAML may not.
	unprintable = regexp.MustCompile(`[\x{7f}-\x{9f}\x{feff}\x{fffe}\x{ffff}]`)
	setSyntax   = regexp.MustCompile(`[\\.,=\[]`)
)

// SetValues gives Helm values that are already merged.
func (c *Command) SetValues(values map[string]any) error {
	text, err := json.Marshal(values)
	if err != nil {
		return fmt.Errorf("the values cannot be given to Helm: %w", err)
	}
	text = unprintable.ReplaceAllFunc(text, func(character []byte) []byte {
		return fmt.Appendf(nil, `\u%04x`, []rune(string(character))[0])
	})
	c.Arguments = append(c.Arguments, "--values="+c.input(text))
	for key, value := range values {
		c.setIntegers(setSyntax.ReplaceAllString(key, `\$0`), value)
	}
	return nil
}

// setIntegers repeats the integers, since a file's numbers are all floats, and a million would render as 1e+06.
func (c *Command) setIntegers(path string, value any) {
	switch value := value.(type) {
	case int64:
		c.Arguments = append(c.Arguments, fmt.Sprintf("--set=%s=%d", path, value))
	case map[string]any:
		for key, item := range value {
			c.setIntegers(path+"."+setSyntax.ReplaceAllString(key, `\$0`), item)
		}
	case []any:
		for i, item := range value {
			c.setIntegers(fmt.Sprintf("%s[%d]", path, i), item)
		}
	}
}
