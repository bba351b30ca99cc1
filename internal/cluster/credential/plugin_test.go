package credential

import (
	"strings"
	"testing"
)

func TestPluginParse(t *testing.T) {
	const start = `{"apiVersion":"client.authentication.k8s.io/v1","status":`
	for name, output := range map[string]string{
		"escaped slashes":  `{"apiVersion":"client.authentication.k8s.io\/v1","status":{"token":"a\/b"}}`,
		"a surrogate pair": start + `{"token":"a/b"},"note":"\ud83d\ude00"}`,
		"tabs and CRLF":    "\r\n\t" + start + "\r\n\t{\"token\":\t\"a\\u002fb\"}}\r\n",
		"a BOM":            "\ufeff" + start + `{"token":"a\/b"}}`,
		"YAML":             "apiVersion: client.authentication.k8s.io/v1\nstatus: {token: a/b}",
	} {
		if got, err := login.parse([]byte(output)); err != nil || got.Token != "a/b" {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
	for name, output := range map[string]string{
		"nothing":     "",
		"text before": "Opening in existing browser session.\n" + start + `{"token":"hush"}}`,
		"cut short":   start + `{"token":"hush"`,
	} {
		if _, err := login.parse([]byte(output)); err == nil || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s: got %v, want an error that does not quote the output", name, err)
		}
	}
}
