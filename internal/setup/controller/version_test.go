package controller

import "testing"

func TestParseVersion(t *testing.T) {
	for text, valid := range map[string]bool{
		"2.16": true, "2.16.3": true, "2.19.0rc1": true,
		"": false, "2": false, "2.16.": false, "v2.16": false, "latest": false,
	} {
		if _, err := ParseVersion(text); (err == nil) != valid {
			t.Errorf("%q: got the error %v, want valid=%t", text, err, valid)
		}
	}
}

func TestVersionBefore(t *testing.T) {
	for version, want := range map[Version]bool{"1.99": true, "2.9.27": true, "2.12": true, "2.13.0": false, "3.0": false, "": false} {
		if got := version.Before(2, 13); got != want {
			t.Errorf("%q before 2.13: got %t, want %t", version, got, want)
		}
	}
}
