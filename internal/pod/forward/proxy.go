package forward

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"time"

	"kubeplay/internal/base/parallel"
	"kubeplay/internal/pod"
)

// proxyConnections accepts local connections, and proxies each to the target. The target is resolved for each
// connection, so a Service's new pod is found. It returns when the listener is closed. The connections end with ctx.
func (t Target) proxyConnections(ctx context.Context, listener *net.TCPListener) {
	for {
		local, err := listener.AcceptTCP()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil { // The process is out of descriptors until a connection ends.
			_ = parallel.Sleep(ctx, 100*time.Millisecond)
			continue
		}
		go handleLocalConn(ctx, local, t.proxy)
	}
}

// handleLocalConn runs proxy for one connection, and then closes it. If proxy fails or ctx ends first, the connection
// is reset, which keeps the client from taking a part of a response for the whole.
func handleLocalConn(ctx context.Context, local *net.TCPConn, proxy func(context.Context, *net.TCPConn) error) {
	reset := func() {
		_ = local.SetLinger(0)
		_ = local.Close()
	}
	defer local.Close()
	// A client that has stopped reading blocks the copy, which only this can end.
	stop := context.AfterFunc(ctx, reset)
	defer stop()
	defer func() {
		// No task's own recovery covers this goroutine, and a panic must not end the engine's tasks.
		if recover() != nil {
			reset()
		}
	}()
	if proxy(ctx, local) != nil {
		reset()
	}
}

// proxy connects one local connection to the pod that the target leads to now.
func (t Target) proxy(ctx context.Context, local *net.TCPConn) error {
	endpoint, err := t.Resolve(ctx)
	if err != nil {
		return err
	}
	remote, err := endpoint.Dial(ctx)
	if err != nil {
		return err
	}
	return splice(local, remote)
}

// splice copies bytes both ways. It returns when the pod has sent all, or either side has failed.
func splice(local *net.TCPConn, remote *pod.PortConn) error {
	closeRemote := sync.OnceValue(remote.Close)
	defer closeRemote() //nolint:errcheck // It cannot fail.
	go func() {
		if _, err := io.Copy(remote, local); err == nil {
			_ = remote.CloseWrite()
		} else {
			_ = closeRemote()
		}
	}()
	_, err := io.Copy(local, remote)
	return err
}
