package redact

import (
	"encoding/base64"
	"strconv"
	"testing"

	"pgregory.net/rapid"
)

func TestMessageHidesEncodedSecrets(t *testing.T) {
	var mask Mask
	mask.HideInMessages("pw", "a \"long\"\n<one>\n")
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

func TestMessageHidesSecretsWithCommonPrefix(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secrets := rapid.SliceOfN(rapid.StringMatching(`(password)?[ab"é]{1,6}`), 1, 30).Draw(t, "secrets")
		var mask Mask
		for _, secret := range secrets {
			mask.HideInMessages(secret)
			quoted := strconv.Quote(secret)
			for _, spelling := range []string{secret, quoted[1 : len(quoted)-1], base64.StdEncoding.EncodeToString([]byte(secret))} {
				if got := mask.Message("<" + spelling + ">"); got != "<********>" {
					t.Fatalf("%s became %s", spelling, got)
				}
			}
		}
	})
}
