package forward

import (
	"context"
	"errors"
	"io"
	"net"
	"syscall"
	"testing"
)

// connectedPair returns both ends of a TCP connection on the loopback address.
func connectedPair(t *testing.T) (client net.Conn, local *net.TCPConn) {
	t.Helper()
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	client, err = new(net.Dialer).DialContext(t.Context(), "tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	local, err = listener.AcceptTCP()
	if err != nil {
		t.Fatal(err)
	}
	return client, local
}

func TestHandleLocalConn(t *testing.T) {
	for name, c := range map[string]struct {
		proxy func(local *net.TCPConn, closeForward func()) error
		want  error
	}{
		"the pod has sent all": {proxy: func(*net.TCPConn, func()) error { return nil }},
		"an error":             {proxy: func(*net.TCPConn, func()) error { return io.ErrUnexpectedEOF }, want: syscall.ECONNRESET},
		"a panic":              {proxy: func(*net.TCPConn, func()) error { panic("a bug") }, want: syscall.ECONNRESET},
		"closed while the client is not reading": {want: syscall.ECONNRESET, proxy: func(local *net.TCPConn, closeForward func()) error {
			closeForward()
			for {
				if _, err := local.Write(make([]byte, 1<<20)); err != nil {
					return err
				}
			}
		}},
	} {
		client, local := connectedPair(t)
		ctx, cancel := context.WithCancel(t.Context())
		handleLocalConn(ctx, local, func(_ context.Context, local *net.TCPConn) error { return c.proxy(local, cancel) })
		if _, err := io.Copy(io.Discard, client); !errors.Is(err, c.want) {
			t.Errorf("%s: the client got %v, want %v", name, err, c.want)
		}
		cancel()
	}
}
