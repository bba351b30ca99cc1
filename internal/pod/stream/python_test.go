package stream

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"os/exec"
	"testing"

	"kubeplay/internal/base/shell"
)

// newPython returns a Python on a machine whose installation is in the directory $PREFIX, and which first runs the prelude.
func newPython(t *testing.T, prelude string) (Python, *machine) {
	t.Helper()
	sh, m := newShell(t)
	path, err := exec.CommandContext(t.Context(), "python3", "-c", "import sys; print(sys.executable, end='')").Output()
	if err != nil {
		t.Fatal(err)
	}
	launcher := "import os, site, sys; site.PREFIXES[:] = [os.environ['PREFIX']]\n" + prelude + "\nexec(sys.argv[2])"
	command := "PREFIX=" + shell.Quote(t.TempDir()) + " " + shell.Quote(string(path)) + " -c " + shell.Quote(launcher)
	return Python{Target: sh.Target, Argv: func(arguments string) []string { return sh.Argv(command + " " + arguments) }}, m
}

// payloadOf returns a payload that imports a module with this source. Only the resident Python can find that.
func payloadOf(t *testing.T, source string) string {
	t.Helper()
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	// The module comes first, so that its length moves the libraries.
	for _, file := range [][2]string{
		{"ansible/module.py", source},
		{"ansible/__init__.py", ""},
		{"ansible/module_utils/__init__.py", ""},
		{"ansible/module_utils/basic.py", "# basic"},
	} {
		member, err := writer.Create(file[0])
		if err == nil {
			_, err = member.Write([]byte(file[1]))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	return "\n_ANSIBALLZ_WRAPPER = True\nzip_data='" + base64.StdEncoding.EncodeToString(archive.Bytes()) + "'\nimport ansible.module"
}

// wantModule expects a payload to give this output, or to be declined.
func wantModule(t *testing.T, p Python, payload, want string) {
	t.Helper()
	var stdout, stderr bytes.Buffer
	_, ran, err := p.RunModule(t.Context(), []byte(payload), &stdout, &stderr)
	got := stdout.String() + stderr.String()
	if !ran {
		got += declined
	}
	if err != nil || got != want {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}

func TestPythonKeepsModuleBesideLibraries(t *testing.T) {
	p, m := newPython(t, "")
	wantModule(t, p, payloadOf(t, "print('first')"), "first\n")
	wantModule(t, p, payloadOf(t, `import ansible, inspect, os
from ansible.module_utils import basic
print(os.path.dirname(__file__) == os.path.dirname(ansible.__file__), inspect.getsource(basic).strip())`), "True # basic\n")
	wantExecs(t, m, 1)
}

func TestPythonIsReplacedAfterFirstPackage(t *testing.T) {
	p, m := newPython(t, "")
	wantModule(t, p, payloadOf(t, "import os, site; os.makedirs(site.getsitepackages()[0])"), "")
	wantModule(t, p, payloadOf(t, "print('ran')"), declined)
	wantModule(t, p, payloadOf(t, "print('ran')"), "ran\n")
	wantExecs(t, m, 2)
}

func TestPythonDeclinesArchiveThatItCannotRead(t *testing.T) {
	for _, archive := range []string{"A", "AAAA"} {
		p, _ := newPython(t, "")
		wantModule(t, p, payloadOf(t, "print('first')"), "first\n")
		wantModule(t, p, "\n_ANSIBALLZ_WRAPPER = True\nzip_data='"+archive+"'\nprint('ran')", declined)
	}
}

func TestPythonDeclinesIfForkCannotReadArchive(t *testing.T) {
	p, _ := newPython(t, "os.access = lambda *_: False")
	wantModule(t, p, payloadOf(t, "print('ran')"), declined)
}

func TestModuleExitsAsInNewPython(t *testing.T) {
	p, _ := newPython(t, "")
	wantModule(t, p, payloadOf(t, `import atexit, gc, threading, time
unclosed = open(1, "w", closefd=False)
unclosed.write("flushed\n")
def late():
    time.sleep(0.05)
    print("thread", gc.isenabled(), flush=True)
threading.Thread(target=late).start()
atexit.register(lambda: print("handler", __import__("time") is time, flush=True))`), "thread True\nhandler True\nflushed\n")
}
