package helmcli

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	if arguments, isHelm := ParseInvocation(os.Args); isHelm {
		os.Exit(Main(arguments))
	}
	m.Run()
}

// withPlugin installs a plugin named probe that runs the script.
func withPlugin(t *testing.T, script string) {
	t.Helper()
	plugins := t.TempDir()
	t.Setenv("HOME", t.TempDir())
	t.Setenv("HELM_PLUGINS", plugins)
	if err := os.Mkdir(filepath.Join(plugins, "probe"), 0o700); err != nil {
		t.Fatal(err)
	}
	files := map[string]string{"plugin.yaml": "name: probe\nversion: 1.0.0\ncommand: sh $HELM_PLUGIN_DIR/run\n", "run": script}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(plugins, "probe", name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestRunHidesArgumentsFromTheProcessList(t *testing.T) {
	withPlugin(t, `echo "$1"; cat /proc/$PPID/cmdline 2>/dev/null || ps -o args= -p $PPID`)
	output, err := run(t.Context(), []string{"probe", "hunter2"})
	given, commandLine, _ := strings.Cut(output.Stdout, "\n")
	if err != nil || given != "hunter2" || !strings.Contains(commandLine, pipedArguments) || strings.Contains(commandLine, "hunter2") {
		t.Errorf("got %+v, %v", output, err)
	}
}

func TestRunStopsAHelmThatHangs(t *testing.T) {
	withPlugin(t, "sleep 600")
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	if output, err := NewCommand("probe").Run(ctx); err == nil || !strings.Contains(output.Stderr, "Helm was stopped") || output.Code != 1 {
		t.Errorf("got %+v, %v", output, err)
	}
}
