package forward

import "testing"

func TestAddressOf(t *testing.T) {
	for path, want := range map[string]string{
		"":                    "/",
		"health":              "/health",
		"/queues/%2F/café":    "/queues/%2F/caf%C3%A9",
		"/%2f/{a|b} \"^`<>\\": "/%2f/%7Ba%7Cb%7D%20%22%5E%60%3C%3E%5C",
		"/%2F/[a];b=c,*:@!$'": "/%2F/[a];b=c,*:@!$'",
		"//a//./../%2E%2E/":   "//a//./../%2E%2E/",
		"/a?":                 "/a?",
		"/a?b={c|%2F}&d=5% é": "/a?b={c|%2F}&d=5%%20%C3%A9",
		"/100%":               "",
		"/a#b":                "",
		"/a\r\nHost: b":       "",
	} {
		got := ""
		if address, err := addressOf("http://web", path); err == nil {
			got = address.RequestURI()
		}
		if got != want {
			t.Errorf("%q is sent as %q, want %q", path, got, want)
		}
	}
}
