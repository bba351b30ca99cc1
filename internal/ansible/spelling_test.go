package ansible_test

import (
	"testing"

	"kubeplay/internal/ansible"
)

func TestAMessageHidesEverySpellingOfASecret(t *testing.T) {
	var mask ansible.Mask
	mask.InMessages("pw", "a \"long\"\n<one>\n")
	for text, want := range map[string]string{
		"Basic dXNlcjpwdw== refused":    "Basic ******** refused",
		"data: cHcK, cHc=":              "data: ********, ********",
		`"a \"long\"\n<one>"`:           `"********"`,
		`"a \"long\"\n\u003cone\u003e"`: `"********"`,
		"eGEgImxvbmciCjxvbmU+eA==":      "********",
		"Deployment apps/v1 dXB3YXJk":   "Deployment apps/v1 dXB3YXJk",
	} {
		if got := mask.Message(text); got != want {
			t.Errorf("%s became %s, want %s", text, got, want)
		}
	}
}
