package definitions

import (
	"testing"

	"kubeplay/internal/manifest"
	"kubeplay/internal/task"
)

func TestASecretsValuesStayOutOfMessagesHoweverItsKindIsSpelled(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"Secret", "secret", "secrets"} {
		var current task.Task
		source := Source{Definition: map[string]any{"stringData": map[string]any{"password": "correct horse"}}}
		if _, err := NewLoader(&current, source, 0).Load(t.Context(), manifest.Defaults{APIVersion: "v1", Kind: kind, Name: "login"}); err != nil {
			t.Fatal(err)
		}
		if got := current.Message("denied: correct horse is too weak"); got != "denied: ******** is too weak" {
			t.Errorf("kind %s: got %q", kind, got)
		}
	}
}
