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
	"slices"
	"sync"
	"time"

	"kubeplay/internal/base/child"
	"kubeplay/internal/base/parallel"
)

const (
	checkEvery = 200 * time.Millisecond
	// holdLimit is how long a forward on another host waits for the controller to take hold of it.
	holdLimit = 20 * time.Second
)

// Forward is a local port that this process keeps open.
type Forward struct {
	Record
	run      Run
	target   Target
	control  net.Listener
	listener *net.TCPListener
}

// Open listens on the loopback address. If the run has that forward already, it returns only its record.
func (r Run) Open(ctx context.Context, target Target, record Record) (*Forward, Record, error) {
	control, existing, err := r.claim(ctx, record.Name())
	if control == nil {
		return nil, existing, err
	}
	f := &Forward{Record: record, run: r, target: target, control: control}
	f.listener, err = net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: record.Asked})
	if err != nil {
		f.leave()
		return nil, record, fmt.Errorf("%w. Choose another local_port, or leave it out to get a free one", err)
	}
	f.LocalPort = int(f.listener.Addr().(*net.TCPAddr).AddrPort().Port())
	return f, f.Record, nil
}

// claim binds the forward's socket, which only one of several racing tasks can do.
func (r Run) claim(ctx context.Context, name string) (control net.Listener, existing Record, err error) {
	path := filepath.Join(r.folder(), name)
	for attempt := range 5 {
		_ = os.Mkdir(r.folder(), 0o700)
		err = checkPrivate(r.folder())
		if err == nil {
			control, err = new(net.ListenConfig).Listen(ctx, "unix", path)
			if err == nil {
				return control, existing, nil
			}
		}
		if conn, existing, _ := r.call(ctx, name); conn != nil {
			return nil, existing, conn.Close()
		}
		// A socket that stays deaf is that of a process that was killed.
		_ = parallel.Sleep(ctx, checkEvery/4)
		if attempt == 2 && checkPrivate(r.folder()) == nil {
			_ = os.Remove(path)
		}
	}
	return nil, existing, err
}

func (f *Forward) leave() {
	_ = f.control.Close()
	_ = os.Remove(f.run.folder()) // Only the last forward finds it empty.
}

// Keep serves until the forward is closed, its run ends, or ctx does.
func (f *Forward) Keep(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	end := sync.OnceFunc(func() {
		_ = f.listener.Close()
		f.leave()
		cancel()
	})
	defer end()
	held := make(chan struct{})
	hold := sync.OnceFunc(func() { close(held) })
	go f.target.serve(ctx, f.listener)
	go func() {
		for {
			conn, err := f.control.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			} else if err != nil {
				time.Sleep(checkEvery)
				continue
			}
			go f.obey(conn, end, hold, held)
		}
	}()
	if f.run.Controller != 0 {
		hold()
		for f.run.isAlive() && parallel.Sleep(ctx, checkEvery) == nil {
			continue
		}
		return
	}
	select {
	case <-held:
		<-ctx.Done()
	case <-ctx.Done():
	case <-time.After(holdLimit):
	}
}

func (r Run) isAlive() bool {
	return child.Alive(r.Controller) || slices.ContainsFunc(r.Subshells, child.Alive)
}

func (f *Forward) obey(conn net.Conn, end, hold func(), held <-chan struct{}) {
	defer conn.Close()
	greeting, _ := json.Marshal(f.Record)
	order := make([]byte, 1)
	if _, err := conn.Write(greeting); err == nil {
		_, _ = conn.Read(order)
	}
	switch order[0] {
	case orderHold:
		hold()
		_, _ = io.Copy(io.Discard, conn)
		end()
	case orderClose:
		end()
	case orderAwait:
		<-held
		_, _ = conn.Write(order)
	}
}
