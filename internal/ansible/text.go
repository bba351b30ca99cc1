package ansible

import (
	"context"
	"strings"
	"unicode/utf8"

	"kubeplay/internal/notice"
)

// Text returns a program's output as a result can hold it, and warns if some of it is not UTF-8.
func Text(ctx context.Context, key string, output []byte) string {
	if utf8.Valid(output) {
		return string(output)
	}
	notice.Warn(ctx, "%s holds bytes that are not UTF-8, which are shown as U+FFFD. Use base64 or k8s_cp for binary data.", key)
	return string([]rune(string(output)))
}

// Lines divides output as Ansible does for stdout_lines: a last line end adds no empty line.
func Lines(text string) []string {
	lines := []string{}
	for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)) {
		lines = append(lines, strings.TrimSuffix(line, "\n"))
	}
	return lines
}

// WithOutput adds the keys in which playbooks look for a program's output.
func (r Result) WithOutput(stdout, stderr string) Result {
	r["stdout"], r["stdout_lines"] = stdout, Lines(stdout)
	r["stderr"], r["stderr_lines"] = stderr, Lines(stderr)
	return r
}
