package stream

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"kubeplay/internal/base/shell"
)

// newPython returns a Python on a machine whose installation is in the directory $PREFIX, and which first runs the prelude.
func newPython(t *testing.T, prelude string) (Python, *machine) {
	t.Helper()
	sh, m := newShell(t, "cat")
	path, err := exec.CommandContext(t.Context(), "python3", "-c", "import sys; print(sys.executable, end='')").Output()
	if err != nil {
		t.Fatal(err)
	}
	launcher := "import os, site, sys; site.PREFIXES[:] = [os.environ['PREFIX']]\n" + prelude + "\nexec(sys.argv[2])"
	command := "PREFIX=" + shell.Quote(t.TempDir()) + " " + shell.Quote(string(path)) + " -c " + shell.Quote(launcher)
	return Python{Shell: sh, Argv: func(arguments string) []string { return sh.Argv(command + " " + arguments) }}, m
}

// payloadOf returns a payload that imports a module with this source. Only the resident Python can find that.
func payloadOf(t *testing.T, source string) string {
	t.Helper()
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	// The module comes first, so that its length moves the libraries.
	for _, file := range [][2]string{
		{"ansible/modules/example.py", source},
		{"ansible/modules/__init__.py", ""},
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
	encoded := base64.StdEncoding.EncodeToString(archive.Bytes())
	return "\n_ANSIBALLZ_WRAPPER = True\nzip_data='" + encoded + "'\nimport ansible.modules.example"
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
print(__file__.startswith(os.path.dirname(ansible.__file__) + "/"), inspect.getsource(basic).strip())`), "True # basic\n")
	wantExecs(t, m, 1)
}

func TestPythonCompilesEachModuleOnce(t *testing.T) {
	p, m := newPython(t, `def report(event, arguments):
    if event == "compile" and str(arguments[1]).endswith("/example.py"): os.write(1, b"compiled\n")
sys.addaudithook(report)`)
	wantModule(t, p, payloadOf(t, "print(1)"), "compiled\n1\n")
	wantModule(t, p, payloadOf(t, "print(2)"), "compiled\n2\n")
	wantModule(t, p, payloadOf(t, "print(1)"), "1\n")
	wantModule(t, p, payloadOf(t, "print(2)"), "2\n")
	wantExecs(t, m, 1)
}

func TestWarningFromCompilingReachesNoOtherModule(t *testing.T) {
	p, _ := newPython(t, "sys.stderr = open(2, 'w', closefd=False)") // It is buffered, as before Python 3.9.
	var stderr bytes.Buffer
	_, _, err := p.RunModule(t.Context(), []byte(payloadOf(t, "id is 1")), nil, &stderr)
	if err != nil || !bytes.Contains(stderr.Bytes(), []byte("SyntaxWarning")) {
		t.Errorf("got %q and %v, want a warning", stderr.String(), err)
	}
	wantModule(t, p, payloadOf(t, "print('clean')"), "clean\n")
}

func TestModuleDoesNotIgnoreQuit(t *testing.T) {
	p, _ := newPython(t, "import signal; signal.signal(signal.SIGQUIT, signal.SIG_IGN)") // As under busybox.
	wantModule(t, p, payloadOf(t, "import signal; print(signal.getsignal(signal.SIGQUIT) == signal.SIG_DFL)"), "True\n")
}

func TestStreamsFollowLinkToWorkingDirectory(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(root)
	p, m := newPython(t, "")
	p.Shell.Directory = root + "/it's\ncurrent"
	for _, release := range []string{root + "/1", root + "/2", root + "/3"} {
		script := `PATH=/usr/bin:/bin; mkdir "$1" && ln -sfn "$1" "$2"`
		if got := runScript(t.Context(), p.Shell, script, "", release, p.Shell.Directory); got != "0||" {
			t.Fatal(got)
		}
		wantModule(t, p, payloadOf(t, "import os; print(os.getcwd(), os.environ['PWD'])"), release+" "+release+"\n")
		wantRun(t, p.Shell, "pwd", "0|"+release+"\n|")
	}
	wantExecs(t, m, 2)
}

func TestPythonOutlivesModuleWithSyntaxError(t *testing.T) {
	p, m := newPython(t, "")
	var stderr bytes.Buffer
	code, ran, err := p.RunModule(t.Context(), []byte(payloadOf(t, "print(")), nil, &stderr)
	if err != nil || !ran || code != 1 || !bytes.Contains(stderr.Bytes(), []byte("SyntaxError")) {
		t.Errorf("got %q, the code %d, ran %t and %v", stderr.String(), code, ran, err)
	}
	wantModule(t, p, payloadOf(t, "print('next')"), "next\n")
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

func TestPythonIsSentEachArchiveOnce(t *testing.T) {
	p, m := newPython(t, "")
	wantSent := func(module int, want bool) {
		t.Helper()
		payload := payloadOf(t, fmt.Sprintf("print(%d)", module))
		before := m.received.Load()
		wantModule(t, p, payload, fmt.Sprintln(module))
		if sent := m.received.Load()-before > int64(len(payload)); sent != want {
			t.Errorf("module %d: its archive was sent: %t, want %t", module, sent, want)
		}
	}
	for _, want := range []bool{true, false} {
		for module := range archiveSlots {
			wantSent(module, want)
		}
	}
	// One more takes the slot of the oldest.
	wantSent(archiveSlots, true)
	wantSent(1, false)
	wantSent(0, true)
	wantSent(archiveSlots, false)
	wantExecs(t, m, 1)

	p.Shell.Pool.Close(p.Shell.Container)
	wantSent(0, true)
}

func TestModuleEndsThreadsThenHandlersThenFiles(t *testing.T) {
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

func TestModuleExitsAsInNewPython(t *testing.T) {
	const prelude = "import atexit, gc, io, os, sys, threading\n"
	for name, c := range map[string]struct {
		source, want string
		wantCode     int
	}{
		"no exit":            {source: "print('end', gc.isenabled())", want: "end True\n"},
		"no code":            {source: "print('end'); sys.exit()", want: "end\n"},
		"a code":             {source: "print('end'); sys.stderr.write('part'); sys.exit(3)", want: "end\npart", wantCode: 3},
		"a message":          {source: "sys.exit('why')", want: "why\n", wantCode: 1},
		"an empty message":   {source: "sys.exit('')", want: "\n", wantCode: 1},
		"a closed stdout":    {source: "print('end'); sys.stdout.close(); sys.exit(3)", want: "end\n", wantCode: 3},
		"a replaced stdout":  {source: "print('end'); sys.stdout = io.StringIO(); sys.exit()", want: "end\n"},
		"an exit handler":    {source: "atexit.register(print, 'handler'); sys.exit()", want: "handler\n"},
		"a file on stdout":   {source: "file = open(1, 'w', closefd=False); file.write('flushed'); sys.exit()", want: "flushed"},
		"an unclosed file":   {source: "file = open('/dev/stdout', 'wb'); file.write(b'flushed'); sys.exit()", want: "flushed"},
		"a handler and file": {source: "file = open(os.devnull); atexit.register(print, 'once'); sys.exit()", want: "once\n"},
		"a thread": {
			source: "threading.Timer(0.05, print, ['thread']).start(); atexit.register(print, 'handler'); sys.exit()",
			want:   "thread\nhandler\n",
		},
		"a finalizer": {
			source: "class Session:\n  def __del__(self, write=os.write): write(1, b'logout')\nsession = Session(); sys.exit()",
			want:   "logout",
		},
		"an unfinished generator": {
			source: "def pages(write=os.write):\n  try: yield\n  finally: write(1, b'unlock')\nall = pages(); next(all); sys.exit()",
			want:   "unlock",
		},
		"a failing handler": {
			source:   "sys.unraisablehook = lambda _: None; atexit.register(sys.exit, 5); sys.exit(3)",
			wantCode: 3,
		},
		"a C library": {source: "import ctypes; libc = ctypes.CDLL(None); libc.printf(b'flushed'); sys.exit()", want: "flushed"},
	} {
		t.Run(name, func(t *testing.T) {
			p, _ := newPython(t, "")
			var stdout, stderr bytes.Buffer
			code, ran, err := p.RunModule(t.Context(), []byte(payloadOf(t, prelude+c.source)), &stdout, &stderr)
			if got := stdout.String() + stderr.String(); err != nil || !ran || code != c.wantCode || got != c.want {
				t.Errorf("got %q, the code %d, ran %t and %v", got, code, ran, err)
			}
		})
	}
}

func TestCutAtArchive(t *testing.T) {
	const wrapper = "#!/usr/bin/python\n_ANSIBALLZ_WRAPPER = True # For test-module.py"
	for payload, want := range map[string]string{
		wrapper + "\n    ZIPDATA = \"\"\"UEsD\"\"\"\n":                  "UEsD",
		wrapper + "\n    ZIPDATA = 'UEsD'\n":                            "UEsD",
		wrapper + "\nparams='\\nzip_data=\\'fake\\'',\nzip_data='UEsD'": "UEsD",
		wrapper + "\narchive='UEsD'\n":                                  "",
		wrapper + "\nzip_data='UEs":                                     "",
		"print(1)\nzip_data='UEsD'":                                     "",
	} {
		before, archive, after, found := cutAtArchive([]byte(payload))
		if string(archive) != want || found != (want != "") || found && string(before)+want+string(after) != payload {
			t.Errorf("%q: got %q, %q and %q, want %q in the middle", payload, before, archive, after, want)
		}
	}
}
