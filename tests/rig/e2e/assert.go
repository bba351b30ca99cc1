package e2e

import (
	"net"
	"strings"
	"testing"
	"time"
)

const pollInterval = 100 * time.Millisecond

// WantText fails the test unless the output contains every one of the texts.
func WantText(t *testing.T, output string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(output, text) {
			t.Errorf("%q is missing from:\n%s", text, output)
		}
	}
}

// WantNoText fails the test if the output contains any of the texts.
func WantNoText(t *testing.T, output string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if strings.Contains(output, text) {
			t.Errorf("%q should not be in:\n%s", text, output)
		}
	}
}

// WantNoEngineSoon fails the test unless all the engines of a run exit within five seconds.
func WantNoEngineSoon(t *testing.T, run *Process) {
	t.Helper()
	if !Eventually(5*time.Second, func() bool { return len(run.Engines()) == 0 }) {
		t.Fatalf("engines %v are left", run.Engines())
	}
}

// Eventually polls a condition, and reports whether it became true within the timeout.
func Eventually(timeout time.Duration, condition func() bool) bool {
	deadline := time.Now().Add(timeout)
	for !condition() {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pollInterval)
	}
	return true
}

// WantPortClosedSoon fails the test unless nothing listens on a loopback port within 15 seconds.
func WantPortClosedSoon(t *testing.T, port string) {
	t.Helper()
	isClosed := func() bool {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", "127.0.0.1:"+port)
		if err == nil {
			_ = conn.Close()
		}
		return err != nil
	}
	if !Eventually(15*time.Second, isClosed) {
		t.Errorf("the port %s still listens after its run has ended", port)
	}
}
