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
		go func() {
			defer local.Close()
			// A reset keeps the client from taking a part of a response for the whole.
			if t.proxy(ctx, local) != nil {
				_ = local.SetLinger(0)
			}
		}()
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
