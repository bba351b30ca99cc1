package plugin

import (
	"strings"
	"testing"

	"kubeplay/internal/pod"
	"kubeplay/internal/pod/host"
	"kubeplay/internal/redact"
)

func TestExplainFailure(t *testing.T) {
	const (
		runModule   = "/usr/bin/python3 /tmp/AnsiballZ_ping.py"
		makeTempDir = "( umask 77 && mkdir -p /tmp/ansible-tmp-1 )"
	)
	noPython := host.Output{Code: 127, Stderr: []byte("sh: /usr/bin/python3: not found")}
	for name, c := range map[string]struct {
		command   string
		workspace host.Workspace
		output    host.Output
		image     string
		become    *host.Become
		wantError string
	}{
		"success":                 {command: makeTempDir},
		"the user's own command":  {command: "python3 app.py", output: noPython},
		"a module without Python": {command: runModule, output: noPython, wantError: "there is no /usr/bin/python3"},
		"the remedy":              {command: runModule, output: noPython, wantError: "set ansible_oc_debug_image"},
		"borrowing with become":   {command: runModule, output: noPython, image: "py", become: &host.Become{}, wantError: "with become"},
		"a module that fails":     {command: runModule, workspace: host.Workspace{ReadOnly: true}, output: host.Output{Code: 1}},
		"nothing writable": {
			command:   makeTempDir,
			workspace: host.Workspace{ReadOnly: true},
			output:    host.Output{Code: 1},
			wantError: "Nothing is writable",
		},
		"no tools": {
			command:   makeTempDir,
			workspace: host.Workspace{NoPython: true},
			output:    host.Output{Code: 127},
			wantError: "so are the tools",
		},
		"a bad remote_tmp": {command: makeTempDir, output: host.Output{Code: 1}, wantError: "Leave remote_tmp unset"},
	} {
		t.Run(name, func(t *testing.T) {
			args := connectionCommand{Command: []byte(c.command), Become: c.become}
			args.Options = connectionOptions{Spelling: "oc", DebugImage: c.image}
			checkError(t, args.explainFailure(pod.Container{}, c.workspace, nil, c.output), c.wantError)
		})
	}
}

func TestExplainKillAddsOnlyToKilledModule(t *testing.T) {
	for name, c := range map[string]struct {
		command, input string
		code           int
		wantCause      bool
	}{
		"a module in a file":     {command: "python3 /tmp/AnsiballZ_ping.py", code: 137, wantCause: true},
		"a pipelined module":     {command: "python3", input: "_ANSIBALLZ_WRAPPER = True", code: 137, wantCause: true},
		"a module that fails":    {command: "python3 /tmp/AnsiballZ_ping.py", code: 1},
		"the user's own command": {command: "python3 app.py", code: 137},
	} {
		args := connectionCommand{Command: []byte(c.command)}
		stderr := args.explainKill(pod.Container{}, []byte(c.input), host.Output{Code: c.code, Stderr: []byte("Killed\n")})
		added, isKept := strings.CutPrefix(string(stderr), "Killed\n")
		if !isKept || (added != "") != c.wantCause {
			t.Errorf("%s: got the stderr %q", name, stderr)
		}
	}
}

func TestClusterAccess(t *testing.T) {
	for name, c := range map[string]struct {
		options                  connectionOptions
		wantNamespace, wantError string
	}{
		"the namespace option": {options: connectionOptions{Namespace: "shop"}, wantNamespace: "shop"},
		"extra_args win":       {options: connectionOptions{Namespace: "shop", ExtraArgs: "--namespace other"}, wantNamespace: "other"},
		"an open quote":        {options: connectionOptions{ExtraArgs: "--token 'a"}, wantError: "close each quote"},
		"a bad boolean":        {options: connectionOptions{ValidateCerts: "maybe"}, wantError: "must be true or false"},
	} {
		t.Run(name, func(t *testing.T) {
			_, namespace, err := c.options.clusterAccess(t.Context(), &redact.Mask{})
			checkError(t, err, c.wantError)
			if namespace != c.wantNamespace {
				t.Errorf("got the namespace %q", namespace)
			}
		})
	}
}

// checkError fails the test unless err contains want. An empty want means no error.
func checkError(t *testing.T, err error, want string) {
	t.Helper()
	if (err != nil) != (want != "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want %q", err, want)
	}
}
