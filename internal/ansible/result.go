package ansible

import (
	"context"
	"unicode/utf8"

	"kubeplay/internal/base/notice"
)

// Result is what a task returns to Ansible.
type Result map[string]any

// Failure is the result of a task that could not do its work.
func Failure(message string) Result {
	return Result{"changed": false, "failed": true, "msg": message}
}

// Text warns if some of a program's output is not UTF-8, which the result's encoding then replaces.
func Text(ctx context.Context, key, output string) string {
	if !utf8.ValidString(output) {
		notice.Warn(ctx, "%s holds bytes that are not UTF-8, which are shown as U+FFFD. Use base64 or k8s_cp for binary data.", key)
	}
	return output
}

// With adds a key.
func (r Result) With(key string, value any) Result {
	r[key] = value
	return r
}
