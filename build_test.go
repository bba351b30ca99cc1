package kubeplay

import (
	"regexp"
	"runtime/debug"
	"testing"
)

func TestPlainBuildHasID(t *testing.T) {
	if !regexp.MustCompile(`^\d+\.\d+\.\d+ build [0-9a-f]{12}$`).MatchString(Build) {
		t.Errorf("got %q", Build)
	}
}

func TestCommitIn(t *testing.T) {
	revision := debug.BuildSetting{Key: "vcs.revision", Value: "0123456789abcdef0123"}
	for want, info := range map[string]*debug.BuildInfo{
		"unknown":               nil,
		"0123456789ab":          {Settings: []debug.BuildSetting{revision, {Key: "vcs.modified", Value: "false"}}},
		"0123456789ab-modified": {Settings: []debug.BuildSetting{revision, {Key: "vcs.modified", Value: "true"}}},
	} {
		if got := commitIn(info); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
