package redact

import "testing"

func TestMessageWithShortSecretsAndExemptNames(t *testing.T) {
	var mask Mask
	mask.ExemptNames("shop", "postgres-login", "system:admin")
	mask.HideEverywhere("admin")
	for _, value := range []string{"s3cr", "shop", "postgres", "shop-Secret", "1", "true", "443"} {
		mask.SecretValue(value)
	}
	for text, want := range map[string]string{
		`the password "s3cr" is weak`:      `the password "********" is weak`,
		`{\"a\":\"x\ns3cr\"} or czNjcg==.`: `{\"a\":\"x\n********\"} or ********.`,
		"s3cret on 10.0.0.443 and 6443":    "s3cret on 10.0.0.443 and 6443",
		"Secret shop/postgres-login.":      "Secret shop/postgres-login.",
		"the user postgres of shop-Secret": "the user ******** of ********",
		"ClusterRole system:admin":         "ClusterRole system:admin",
		"1 of 1 ready: true":               "1 of 1 ready: true",
	} {
		if got := mask.Message(text); got != want {
			t.Errorf("%s became %s, want %s", text, got, want)
		}
	}
}
