package helmcli

import (
	"slices"
	"strings"
	"testing"
)

func TestCommandLineHidesCredentials(t *testing.T) {
	command := NewCommand("pull", "https://me:hunter2@charts.test/web.tgz", "").
		Flag("--untar", true).
		Flag("--verify", false).
		JoinedOption("--version", "").
		SpacedOption("--destination", "my charts").
		Option("--password", "hunter2", "--password", "***")
	line := command.Line("helm")
	if strings.Contains(line, "hunter2") || !strings.HasSuffix(line, " --untar --destination 'my charts' --password ***") {
		t.Errorf("got %s", line)
	}
	if want := []string{"pull", "--untar", "--destination=my charts", "--password=hunter2"}; !slices.Equal(command.arguments, want) {
		t.Errorf("got the arguments %q", command.arguments)
	}
}

func TestParseInvocation(t *testing.T) {
	for _, test := range []struct {
		name, commandLine string
		wantHelm          bool
	}{
		{"subcommand", "kubeplay helm list", true},
		{"named helm", "/usr/bin/helm list", true},
		{"marked path", "/opt" + helmMarker + "kubeplay list", true},
		{"another subcommand", "kubeplay doctor helm", false},
		{"empty", "", false},
	} {
		t.Run(test.name, func(t *testing.T) {
			arguments, isHelm := ParseInvocation(strings.Fields(test.commandLine))
			if isHelm != test.wantHelm || isHelm && !slices.Equal(arguments, []string{"list"}) {
				t.Errorf("got %q, %t", arguments, isHelm)
			}
		})
	}
}
