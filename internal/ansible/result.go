package ansible

import (
	"context"
	"unicode/utf8"

	"kubeplay/internal/base/decode"
	"kubeplay/internal/base/notice"
)

// Result is what a task returns to Ansible.
type Result map[string]any

// Failure is the result of a task that could not do its work.
func Failure(message string) Result {
	return Result{"changed": false, "failed": true, "msg": message}
}

// WithOutput adds the keys in which playbooks look for a program's output.
func (r Result) WithOutput(stdout, stderr string) Result {
	r["stdout"], r["stdout_lines"] = stdout, decode.Lines(stdout)
	r["stderr"], r["stderr_lines"] = stderr, decode.Lines(stderr)
	return r
}

// Text returns a program's output as a result can hold it, and warns if some of it is not UTF-8.
func Text(ctx context.Context, key string, output []byte) string {
	if utf8.Valid(output) {
		return string(output)
	}
	notice.Warn(ctx, "%s holds bytes that are not UTF-8, which are shown as U+FFFD. Use base64 or k8s_cp for binary data.", key)
	return string([]rune(string(output)))
}

// With adds a key.
func (r Result) With(key string, value any) Result {
	r[key] = value
	return r
}
