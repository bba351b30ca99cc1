package ansible

import (
	"context"
	"unicode/utf8"

	"kubeplay/internal/base/notice"
)

// Result is what a task returns to Ansible.
type Result map[string]any

// Failure returns the result of a task that could not do its work.
func Failure(message string) Result {
	return Result{"changed": false, "failed": true, "msg": message}
}

// WarnIfNotUTF8 returns a command's output as it is, and warns if it is not valid UTF-8. Encoding the result will replace the invalid
// bytes.
func WarnIfNotUTF8(ctx context.Context, key, output string) string {
	if !utf8.ValidString(output) {
		notice.Warn(ctx, "%s holds bytes that are not UTF-8, which are shown as U+FFFD. Use base64 or k8s_cp for binary data.", key)
	}
	return output
}

// With sets a key, and returns the same result.
func (r Result) With(key string, value any) Result {
	r[key] = value
	return r
}
