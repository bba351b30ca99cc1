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

// serve carries each connection to where the target leads at that moment, so a Service's new pod needs no notice.
// It returns when the listener is closed. The connections end with ctx.
func (t Target) serve(ctx context.Context, listener *net.TCPListener) {
	for {
		local, err := listener.AcceptTCP()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil { // Out of descriptors, until a connection ends.
			_ = parallel.Sleep(ctx, 100*time.Millisecond)
			continue
		}
		go func() {
			defer local.Close()
			// A reset keeps the client from taking a part of an answer for the whole.
			if t.carry(ctx, local) != nil {
				_ = local.SetLinger(0)
			}
		}()
	}
}

func (t Target) carry(ctx context.Context, local *net.TCPConn) error {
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

// splice returns when the pod has sent all, or either side has failed.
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
