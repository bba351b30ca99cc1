package task

import (
	"fmt"
	"strings"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/redact"
)

// maxMessage is the length in bytes above which the middle of a message is cut out.
const maxMessage = 32 << 10

// Message returns a text as it may be shown to the user: masked, and at most maxMessage bytes long.
// It masks before it cuts, because the mask would not recognize a part of a secret.
func (t *Task) Message(text string) string {
	text = t.Masked(text)
	if len(text) <= maxMessage {
		return text
	}
	const half = maxMessage/2 - 50 // This leaves room for the note between the halves.
	shortened := fmt.Sprintf("%s\n[%d bytes are left out]\n%s", text[:half], len(text)-2*half, text[len(text)-half:])
	return strings.ToValidUTF8(shortened, "")
}

// Masked hides the credentials and the query of each URL in a text, and every secret that the task knows of so far.
func (t *Task) Masked(text string) string {
	return t.maskSecrets(redact.URLs(text))
}

// maskSecrets hides every secret that the task knows of so far, including the current credentials of its clients.
func (t *Task) maskSecrets(text string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, client := range t.clients {
		t.Mask.HideInMessages(client.Secrets()...)
	}
	return t.Mask.Message(text)
}

// exemptNamesFromMask keeps the object names in the task's arguments readable, even if a Secret holds the same text.
func (t *Task) exemptNamesFromMask() {
	for _, option := range []string{"name", "namespace", "namespace_target", "release_name", "release_namespace", "pod", "service"} {
		if name, isText := t.args()[option].(string); isText {
			t.Mask.ExemptNames(name)
		}
	}
}

// maskLines wraps a callback so that each line reaches it masked and printable. It returns nil for nil.
func (t *Task) maskLines(show func(line string)) func(line string) {
	if show == nil {
		return nil
	}
	return func(line string) { show(notice.Printable(t.Message(line))) }
}

// showPrompt passes on a line of a credential plugin's prompt. Its URLs stay whole, because the user must open them to log in.
func (t *Task) showPrompt(line string) {
	if t.OnPrompt != nil {
		t.OnPrompt(notice.Printable(t.maskSecrets(line)))
	}
}
