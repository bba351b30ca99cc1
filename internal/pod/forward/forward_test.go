package forward

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

var web = Record{Server: "https://cluster", Namespace: "shop", Service: "web", Port: 80}

func newRun(t *testing.T, controller int) Run {
	run := Run{ID: rand.Text(), Controller: controller}
	t.Cleanup(func() { _ = os.RemoveAll(run.directory()) })
	return run
}

// serve opens a forward, and returns it with a channel that is closed when Serve has returned.
func serve(t *testing.T, run Run, record Record) (*Forward, <-chan struct{}) {
	t.Helper()
	f, _, err := run.Open(t.Context(), Target{}, record)
	if err != nil || f == nil {
		t.Fatalf("Open returned %v, %v", f, err)
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		f.Serve(t.Context())
	}()
	return f, ended
}

func wantList(t *testing.T, run Run, want ...Record) {
	t.Helper()
	got, err := run.List(t.Context())
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("List returned %+v, %v, want %+v", got, err, want)
	}
}

func TestOpenReturnsTheExistingForward(t *testing.T) {
	run := newRun(t, os.Getpid())
	first, _ := serve(t, run, web)
	second, record, err := run.Open(t.Context(), Target{}, web)
	if second != nil || record != first.Record || err != nil {
		t.Errorf("got %v, %+v, %v, want only %+v", second, record, err, first.Record)
	}
	wantList(t, run, first.Record)
	wantList(t, newRun(t, os.Getpid()))
}

func TestOpenReplacesAStaleSocket(t *testing.T) {
	run := newRun(t, os.Getpid())
	if err := os.Mkdir(run.directory(), 0o700); err != nil {
		t.Fatal(err)
	}
	stale, err := net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(run.directory(), web.Name())})
	if err != nil {
		t.Fatal(err)
	}
	stale.SetUnlinkOnClose(false)
	_ = stale.Close()
	wantList(t, run)
	f, _ := serve(t, run, web)
	wantList(t, run, f.Record)
}

func TestOpenRejectsAPortInUse(t *testing.T) {
	taken, _ := serve(t, newRun(t, os.Getpid()), web)
	run := newRun(t, os.Getpid())
	record := web
	record.RequestedPort = taken.LocalPort
	if _, _, err := run.Open(t.Context(), Target{}, record); !strings.Contains(fmt.Sprint(err), "Choose another local_port") {
		t.Errorf("got %v", err)
	}
	if _, err := os.Stat(run.directory()); err == nil {
		t.Error("the run's directory was left behind")
	}
}

func TestOpenRejectsASharedDirectory(t *testing.T) {
	run := newRun(t, os.Getpid())
	if err := os.Mkdir(run.directory(), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.Chmod(run.directory(), 0o755); err != nil {
		t.Fatal(err)
	}
	if _, _, err := run.Open(t.Context(), Target{}, web); !strings.Contains(fmt.Sprint(err), "not a private directory") {
		t.Errorf("got %v", err)
	}
}

func TestServeEndsWithItsController(t *testing.T) {
	ctx, kill := context.WithCancel(t.Context())
	controller := exec.CommandContext(ctx, "sleep", "600")
	if err := controller.Start(); err != nil {
		t.Fatal(err)
	}
	run := newRun(t, controller.Process.Pid)
	f, ended := serve(t, run, web)
	wantList(t, run, f.Record)
	kill()
	_ = controller.Wait()
	<-ended
	wantList(t, run)
}

func TestServeEndsWithItsHold(t *testing.T) {
	run := newRun(t, 0)
	f, ended := serve(t, run, web)
	holding, release := context.WithCancel(t.Context())
	go func() { _ = run.Hold(holding, f.Name()) }()
	if err := run.AwaitHold(t.Context(), f.Name()); err != nil {
		t.Error(err)
	}
	release()
	<-ended
	wantList(t, run)
}

// The engine outlives a forward, so a hold that stayed connected would keep it busy until the run ends.
func TestCloseEndsAHold(t *testing.T) {
	run := newRun(t, 0)
	f, ended := serve(t, run, web)
	held := make(chan error)
	go func() { held <- run.Hold(t.Context(), f.Name()) }()
	if err := run.AwaitHold(t.Context(), f.Name()); err != nil {
		t.Error(err)
	}
	if err := run.Close(t.Context(), f.Name()); err != nil {
		t.Error(err)
	}
	wantList(t, run)
	<-ended
	if err := <-held; err != nil {
		t.Errorf("Hold returned %v", err)
	}
	if err := run.AwaitHold(t.Context(), f.Name()); err == nil {
		t.Error("AwaitHold succeeded for a closed forward")
	}
}

func TestIsAbandonedOnAnotherHost(t *testing.T) {
	for name, c := range map[string]struct {
		held     bool
		timeLeft time.Duration
		want     bool
	}{
		"not held yet":     {timeLeft: time.Hour},
		"not held in time": {timeLeft: -time.Second, want: true},
		"held":             {held: true, timeLeft: -time.Second},
	} {
		f := &Forward{held: make(chan struct{})}
		if c.held {
			f.markHeld()
		}
		if got := f.isAbandoned(time.Now().Add(c.timeLeft)); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestRecordName(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*Record)
		same   bool
	}{
		"the port that it got":   {func(r *Record) { r.LocalPort = 4000 }, true},
		"the port's name":        {func(r *Record) { r.PortName = "http" }, true},
		"a requested local port": {func(r *Record) { r.RequestedPort = 4000 }, false},
		"another cluster":        {func(r *Record) { r.Server = "https://other" }, false},
		"a pod of the same name": {func(r *Record) { r.Service, r.Pod = r.Pod, r.Service }, false},
	} {
		changed := web
		c.change(&changed)
		if same := changed.Name() == web.Name(); same != c.same {
			t.Errorf("%s: the same name is %v, want %v", name, same, c.same)
		}
	}
}
