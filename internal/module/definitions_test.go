package module

import (
	"testing"

	"kubeplay/internal/manifest"
)

func TestASecretsValuesStayOutOfMessagesHoweverItsKindIsSpelled(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"Secret", "secret", "secrets"} {
		var current task
		source := sourceOptions{Definition: map[string]any{"stringData": map[string]any{"password": "correct horse"}}}
		if _, err := current.definitions(t.Context(), source, manifest.Defaults{APIVersion: "v1", Kind: kind, Name: "login"}, 0); err != nil {
			t.Fatal(err)
		}
		if got := current.message("denied: correct horse is too weak"); got != "denied: ******** is too weak" {
			t.Errorf("kind %s: got %q", kind, got)
		}
	}
}
