package configmap

import (
	"context"
	"fmt"
	"os"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation"

	"kubeplay/internal/base/decode"
	"kubeplay/internal/base/notice"
)

// addEnvFile adds the NAME=VALUE lines of an env file. A line with only a name takes its value from the environment. kubectl's
// parser is not used, since it reads only from disk, and its errors quote the line.
func (r *reader) addEnvFile(ctx context.Context, path string) error {
	content, err := r.readFile(path, maxEnvFileSize)
	if err != nil {
		return err
	}
	if len(content) > maxEnvFileSize {
		return fmt.Errorf("%s is larger than 4 MiB, and a ConfigMap or Secret holds at most 1 MiB; split it over several", path)
	}
	content, err = decode.Text(content)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	for i, line := range decode.Lines(string(content)) {
		line = strings.TrimLeftFunc(line, unicode.IsSpace)
		if line == "" || line[0] == '#' {
			continue
		}
		origin := fmt.Sprintf("line %d of %s", i+1, path)
		key, value, given := strings.Cut(line, "=")
		if len(validation.IsEnvVarName(key)) > 0 || len(validation.IsConfigMapKey(key)) > 0 {
			return fmt.Errorf("%s must be NAME=VALUE, with a name of letters, digits, '-', '_' and '.' that starts with no digit; "+
				"`export`, a space before = and values of several lines are not understood", origin)
		}
		if kept := keptAsWritten(value); kept != "" {
			notice.Warn(ctx, "The value on %s keeps %s, as it does with kubectl.", origin, kept)
		}
		if !given {
			value, given = os.LookupEnv(key)
			if !given {
				notice.Warn(ctx, "The value on %s is empty: the line has no =, and the environment has no such variable.", origin)
			}
		}
		if err := r.add(key, []byte(value), origin); err != nil {
			return err
		}
	}
	return nil
}

// keptAsWritten describes a part of the value that a shell would drop and an env file keeps, or returns "" if there is none.
func keptAsWritten(value string) string {
	switch {
	case strings.TrimSpace(value) != value:
		return "the white space around it"
	case len(value) > 1 && (value[0] == '"' || value[0] == '\'') && value[len(value)-1] == value[0]:
		return "its quotes"
	case strings.Contains(value, " #"):
		return "the # and what follows it"
	}
	return ""
}
