package forward

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"kubeplay/internal/base/parallel"
)

const (
	// pollInterval is how often a forward checks that its run is alive.
	pollInterval = 200 * time.Millisecond
	// holdTimeout is how long a forward on another host waits for the controller to hold it.
	holdTimeout = 20 * time.Second
	// bindAttempts is how many times Open tries to bind a control socket.
	bindAttempts = 5
	// staleAfterAttempts is how many of those must find nobody listening before the socket counts as stale.
	staleAfterAttempts = 3
)

// Forward is a local port that leads to a Target. Whoever opens one must Serve it.
type Forward struct {
	Record
	run      Run
	target   Target
	control  net.Listener
	listener *net.TCPListener

	// held is closed once the controller holds the forward, and closed once the forward has ended.
	held, closed        chan struct{}
	holdOnce, closeOnce sync.Once
}

// Open listens on the loopback address, and returns the new forward with its record.
// If the run has that forward already, it returns nil and the existing record.
func (r Run) Open(ctx context.Context, target Target, record Record) (*Forward, Record, error) {
	control, existing, err := r.bindControl(ctx, record.Name())
	if control == nil {
		return nil, existing, err
	}
	f := &Forward{Record: record, run: r, target: target, control: control, held: make(chan struct{}), closed: make(chan struct{})}
	f.listener, err = net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: record.RequestedPort})
	if err != nil {
		f.removeControl()
		return nil, record, fmt.Errorf("%w. Choose another local_port, or leave it out to get a free one", err)
	}
	f.LocalPort = int(f.listener.Addr().(*net.TCPAddr).AddrPort().Port())
	return f, f.Record, nil
}

// bindControl binds a forward's control socket, which only one of several racing tasks can do.
// The others get no listener, and the winner's record.
func (r Run) bindControl(ctx context.Context, name string) (control net.Listener, existing Record, err error) {
	path := filepath.Join(r.directory(), name)
	for attempt := 1; attempt <= bindAttempts; attempt++ {
		_ = os.Mkdir(r.directory(), 0o700)
		err = checkPrivate(r.directory())
		if err == nil {
			control, err = new(net.ListenConfig).Listen(ctx, "unix", path)
		}
		if err == nil {
			return control, Record{}, nil
		}
		if conn, existing, _ := r.dialControl(ctx, name); conn != nil {
			return nil, existing, conn.Close()
		}
		// A socket on which nobody listens was left by an engine that was killed.
		_ = parallel.Sleep(ctx, pollInterval/4)
		if attempt == staleAfterAttempts && checkPrivate(r.directory()) == nil {
			_ = os.Remove(path)
		}
	}
	return nil, Record{}, err
}

// removeControl closes the control socket, and removes the run's directory if no other forward is in it.
func (f *Forward) removeControl() {
	_ = f.control.Close()
	_ = os.Remove(f.run.directory())
}

// close stops listening, and makes Serve return.
func (f *Forward) close() {
	f.closeOnce.Do(func() {
		_ = f.listener.Close()
		f.removeControl()
		close(f.closed)
	})
}

// markHeld notes that something now ties the forward to its run.
func (f *Forward) markHeld() {
	f.holdOnce.Do(func() { close(f.held) })
}

// Serve proxies local connections and serves the control socket, until the forward is closed, the playbook run ends, or ctx does.
// On a host other than the controller, it also ends if the run does not hold the forward within holdTimeout.
// It closes the forward and its open connections when it returns.
func (f *Forward) Serve(ctx context.Context) {
	// The port closes before its connections end, so that a client that reconnects at once finds it closed.
	connections, endConnections := context.WithCancel(context.WithoutCancel(ctx))
	defer endConnections()
	defer f.close()
	go f.target.proxyConnections(connections, f.listener)
	go f.acceptControlConns()
	if f.run.Controller != 0 {
		f.markHeld()
	}

	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	holdDeadline := time.Now().Add(holdTimeout)
	for !f.isAbandoned(holdDeadline) {
		select {
		case <-ctx.Done():
			return
		case <-f.closed:
			return
		case <-poll.C:
		}
	}
}

// isAbandoned reports whether the run has ended or, on another host, has not held the forward by the deadline.
func (f *Forward) isAbandoned(holdDeadline time.Time) bool {
	if f.run.Controller != 0 {
		return !f.run.isAlive()
	}
	return !parallel.IsClosed(f.held) && time.Now().After(holdDeadline)
}

// acceptControlConns serves the control socket until it is closed.
func (f *Forward) acceptControlConns() {
	for {
		conn, err := f.control.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil { // The process is out of descriptors until a connection ends.
			time.Sleep(pollInterval)
			continue
		}
		go f.handleControlConn(conn)
	}
}

// handleControlConn sends the forward's record, and then carries out the client's command, if it sends one.
// commandClose closes the forward, and commandHold ties it to conn: it closes when the client hangs up.
// commandAwait responds once the forward is held.
func (f *Forward) handleControlConn(conn net.Conn) {
	defer conn.Close()
	record, _ := json.Marshal(f.Record)
	command := make([]byte, 1)
	if _, err := conn.Write(record); err == nil {
		_, _ = conn.Read(command)
	}
	switch command[0] {
	case commandHold:
		f.markHeld()
		go func() {
			_, _ = io.Copy(io.Discard, conn)
			f.close()
		}()
		<-f.closed
	case commandClose:
		f.close()
	case commandAwait:
		select {
		case <-f.held:
			_, _ = conn.Write(command)
		case <-f.closed:
		}
	}
}
