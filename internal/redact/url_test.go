package redact

import (
	"flag"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestURLHidesOnlyCredentials(t *testing.T) {
	for address, want := range map[string]string{
		"https://token@charts.test/a":        "https://***@charts.test/a",
		"https://me:a/b@c?d#e@charts.test/a": "https://***@charts.test/a",
		"https://charts.test/a?sig=x":        "https://charts.test/a?***",
		"oci://me:pw@registry/web@sha256:ab": "oci://***@registry/web@sha256:ab",
		"oci://registry/web@sha256:ab":       "",
		"https://cdn.test:8443/repo@main/":   "",
		"file:///charts/@web":                "",
		"repo/web@1?":                        "",
	} {
		if want == "" {
			want = address
		}
		if got := URL(address); got != want {
			t.Errorf("%s gave %s, want %s", address, got, want)
		}
	}
}

func TestURLsHideAnyPassword(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		address := "https://me:" + rapid.StringMatching(`[X0-9/@:?#%.]{0,12}`).Draw(t, "password") + "@charts.test/web"
		if shown := URL(address); shown != "https://***@charts.test/web" {
			t.Fatalf("got %s", shown)
		}
		if text := URLs(`Get "` + address + `": see ` + address); strings.Contains(text, "X") || !strings.Contains(text, `/web": see`) {
			t.Fatalf("got %s", text)
		}
	})
}
