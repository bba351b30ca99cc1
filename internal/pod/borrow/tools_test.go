package borrow

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"kubeplay/internal/base/shell"
	"kubeplay/internal/pod/debug"
)

// wrapped returns a script as Ansible sends it.
func wrapped(script string) string { return "/bin/sh -c " + shell.Quote(script+" && sleep 0") }

func TestStepOf(t *testing.T) {
	for name, c := range map[string]struct {
		command string
		want    Step
	}{
		"raw":                   {"python3 -V", Step{raw: true}},
		"raw with a shell":      {"/bin/sh -c 'python3 -V'", Step{raw: true}},
		"one of Ansible's":      {wrapped("rm -f -r /tmp/python3"), Step{}},
		"a pipelined module":    {wrapped("/usr/bin/python3.12"), Step{interpreter: "/usr/bin/python3.12"}},
		"a module in a file":    {wrapped("python /tmp/AnsiballZ_ping.py"), Step{interpreter: "python"}},
		"Red Hat's Python":      {wrapped("/usr/libexec/platform-python"), Step{interpreter: "/usr/libexec/platform-python"}},
		"through env":           {wrapped("/usr/bin/env python3"), Step{interpreter: "python3"}},
		"with an environment":   {wrapped(`A='it'"'"'s python2 b' B=python C='' python3`), Step{interpreter: "python3"}},
		"a name that ends so":   {wrapped("/tmp/install-python"), Step{}},
		"a name that starts so": {wrapped("/tmp/python.sh"), Step{}},
		"become":                {wrapped("sudo -u root /bin/sh -c 'echo BECOME ; python3'"), Step{}},
	} {
		t.Run(name, func(t *testing.T) {
			if got := StepOf("/bin/sh", c.command); got != c.want {
				t.Errorf("got %+v, want %+v", got, c.want)
			}
		})
	}
}

func TestContentsScript(t *testing.T) {
	script := exec.CommandContext(t.Context(), "/bin/sh", "-c", contentsScript, "sh", "cat", "rm")
	script.Env = []string{"PATH=/nowhere"}
	output, err := script.Output()
	got := parseContents(string(output))
	if err != nil || len(got.missing) != 2 || got.runsAnsiblesScripts() {
		t.Errorf("got %+v, %v", got, err)
	}
	if want := (debug.User{UID: int64(os.Geteuid()), GID: int64(os.Getegid())}); got.user == nil || *got.user != want {
		t.Errorf("got the user %v, want %v", got.user, want)
	}
}

// locateHere returns this machine's programs, as if it were a debug container. Its rm is an absolute link, and its uname a script.
func locateHere(t *testing.T) programs {
	t.Helper()
	dir := t.TempDir()
	if err := os.Symlink("/bin/rm", filepath.Join(dir, "rm")); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "uname"), []byte("#!/bin/sh -e\necho scripted $1\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	argv := locateArgv()
	locate := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	locate.Env = []string{"PATH=" + dir + ":" + os.Getenv("PATH")}
	output, err := locate.CombinedOutput()
	var found programs
	if err != nil || json.Unmarshal(output, &found) != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return found
}

func TestToolsRunWithNothingOnPath(t *testing.T) {
	borrowing := tools{shell: "/bin/sh", target: targetContents{missing: lentTools}, borrowed: locateHere(t)}
	const runsFirstLine = `import subprocess, sys
subprocess.run(open(sys.argv[3]).readline()[2:].split() + [sys.argv[3]])`
	files := map[string]string{"AnsiballZ_async_wrapper.py": runsFirstLine, "module.py": "#!/no/python3\nprint('ran')"}
	for name, c := range map[string]struct{ script, want string }{
		"tools":       {"mkdir -p a/b && echo text >a/c && chmod 600 a/c && cat a/c && rm -r a && uname -s", "text\nscripted -s"},
		"environment": {`A='b c' /no/python3 -c 'import os, zlib; print(os.environ["A"], os.environ["PYTHONHOME"])'`, "b c /nowhere"},
		"discovery":   {"echo FOUND; command -v 'python3'; command -v '/no/python3'; echo ENDFOUND", "FOUND\n/usr/bin/python3\nENDFOUND"},
		"discovery that finds one": {
			"echo FOUND; command -v '/no/python3'; command -v '/bin/sh'; echo ENDFOUND", "FOUND\n/bin/sh\nENDFOUND",
		},
		"async": {"/no/python3 AnsiballZ_async_wrapper.py j1 60 module.py _", "ran"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			for file, text := range files {
				if err := os.WriteFile(filepath.Join(dir, file), []byte(text), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			argv := borrowing.Argv([]string{"/bin/sh", "-c", borrowing.Script(wrapped(c.script))})
			command := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
			command.Dir = dir
			command.Env = []string{"PATH=/nowhere", "PYTHONHOME=/nowhere"}
			output, err := command.CombinedOutput()
			if got := strings.TrimSpace(string(output)); err != nil || got != c.want {
				t.Errorf("got %q, %v; want %q", got, err, c.want)
			}
		})
	}
}
