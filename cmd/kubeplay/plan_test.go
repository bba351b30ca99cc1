package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestTakeOwnFlags(t *testing.T) {
	for words, want := range map[string]string{
		"--json a --markdown=b site.yml -i hosts": `a b ["site.yml" "-i" "hosts"] <nil>`,
		"-i hosts site.yml --json=a -vv":          `a  ["-i" "hosts" "site.yml" "-vv"] <nil>`,
		"--json a -- site.yml --markdown b":       `a  ["site.yml" "--markdown" "b"] <nil>`,
		"site.yml --json --markdown b":            ` b ["site.yml"] --json needs a value`,
		"site.yml --markdown":                     `  ["site.yml"] --markdown needs a value`,
		"--json a site.yml --json b":              `a  ["site.yml"] --json is given twice`,
	} {
		command := newPlanCommand()
		arguments, err := takeOwnFlags(command, strings.Fields(words))
		got := fmt.Sprintf("%s %s %q %v", command.Flag("json").Value, command.Flag("markdown").Value, arguments, err)
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", words, got, want)
		}
	}
}
