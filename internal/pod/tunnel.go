package pod

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	"github.com/moby/spdystream"
	corev1 "k8s.io/api/core/v1"
	constants "k8s.io/apimachinery/pkg/util/portforward"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/portforward"

	"kubeplay/internal/base/backoff"
	"kubeplay/internal/cluster/transport"
)

// ErrTunnelLost reports that a connection to a pod broke in transit, and was not closed by the pod.
var ErrTunnelLost = errors.New("the connection to the cluster was lost")

// Tunnel is a port-forward that carries one TCP connection. SPDY has no flow control, so connections that shared one
// would hold each other up.
type Tunnel struct {
	raw     net.Conn
	conn    *spdystream.Connection
	timeout time.Duration
	stop    func()
	// pinging serializes pings, since spdystream numbers them without a lock.
	pinging sync.Mutex
}

// OpenTunnel opens a port-forward to the pod's node, over SPDY or else over a WebSocket. It connects to no port yet.
// The tunnel is closed when ctx ends.
func (c Container) OpenTunnel(ctx context.Context) (tunnel *Tunnel, err error) {
	request := c.Client.Typed().CoreV1().RESTClient().Post().Namespace(c.Namespace).Resource("pods").Name(c.Pod).SubResource("portforward")
	if err := request.Error(); err != nil {
		return nil, err
	}
	isLost := func(err error) bool { return transport.IsLost(err) || errors.Is(err, ErrTunnelLost) }
	// A handshake does nothing in the pod, so one that is lost can be repeated.
	err = backoff.Retry(isLost, func() error {
		var spdyErr error
		tunnel, spdyErr = c.dialTunnel(ctx, request.URL(), dialPortSPDY)
		if spdyErr == nil || ctx.Err() != nil {
			return spdyErr
		}
		tunnel, err = c.dialTunnel(ctx, request.URL(), dialPortWebSocket)
		if err == nil {
			return nil
		}
		return spdyErr
	})
	if err != nil {
		return nil, fmt.Errorf("cannot forward a port of %s: %w", c, c.wrapNotFound(err))
	}
	return tunnel, nil
}

// dialFunc opens a connection that carries a port-forward's SPDY frames.
type dialFunc func(context.Context, *rest.Config, *url.URL) (net.Conn, error)

func dialPortSPDY(ctx context.Context, config *rest.Config, address *url.URL) (net.Conn, error) {
	return dialSPDY(ctx, config, address, constants.PortForwardV1Name)
}

// dialPortWebSocket opens a port-forward that carries SPDY inside a WebSocket, which servers accept from Kubernetes 1.31.
func dialPortWebSocket(ctx context.Context, config *rest.Config, address *url.URL) (net.Conn, error) {
	conn, err := dialWebSocket(ctx, config, address, constants.WebsocketsSPDYTunnelingPortForwardV1)
	if err != nil {
		return nil, err
	}
	return portforward.NewTunnelingConnection("client", conn), nil
}

// dialTunnel opens a tunnel with dial, starts its keep-alive pings, and checks that it carries traffic.
// The tunnel's connection is closed when ctx ends.
func (c Container) dialTunnel(ctx context.Context, address *url.URL, dial dialFunc) (*Tunnel, error) {
	raw, err := dial(ctx, c.Client.RESTConfig(), address)
	if err != nil {
		return nil, err
	}
	alive := &keepAlive{}
	conn, err := spdystream.NewConnection(activityConn{raw, alive}, false)
	if err != nil {
		return nil, errors.Join(err, raw.Close())
	}
	go conn.Serve(spdystream.NoOpStreamHandler)
	t := &Tunnel{raw: raw, conn: conn, timeout: c.Client.RequestTimeout()}
	ping := func() {
		if t.pinging.TryLock() {
			go func() {
				defer t.pinging.Unlock()
				_, _ = conn.Ping()
			}()
		}
	}
	// Pings keep gateways from dropping an idle connection. There is no idle timeout, since either end may be slow to read.
	stopPinging := alive.start(ping, ping)
	stopWatching := context.AfterFunc(ctx, func() { _ = raw.Close() })
	t.stop = sync.OnceFunc(func() {
		stopPinging()
		stopWatching()
	})

	// A proxy may grant the upgrade, and then pass no SPDY.
	if !t.isAlive() {
		t.Close()
		return nil, fmt.Errorf("%w before it had carried anything", ErrTunnelLost)
	}
	return t, nil
}

// isAlive reports whether the other end responds to a ping. If it does not within the timeout, the tunnel is closed.
func (t *Tunnel) isAlive() bool {
	timer := time.AfterFunc(t.timeout, t.Close)
	defer timer.Stop()
	t.pinging.Lock()
	defer t.pinging.Unlock()
	_, err := t.conn.Ping()
	return err == nil
}

// Close ends the tunnel and its connection.
func (t *Tunnel) Close() {
	t.stop()
	_ = t.raw.Close()
}

// Connect opens the tunnel's one connection, to a port of the pod. If nothing listens there, the first Read fails.
// If the connection cannot be opened, it closes the tunnel and returns an error that wraps ErrTunnelLost.
func (t *Tunnel) Connect(port int32) (*PortConn, error) {
	open := func(kind string) (*spdystream.Stream, error) {
		headers := http.Header{}
		headers.Set(corev1.PortHeader, strconv.Itoa(int(port)))
		headers.Set(corev1.PortForwardRequestIDHeader, "0")
		return openStream(t.conn, kind, headers, t.timeout)
	}
	errorStream, err := open(corev1.StreamTypeError)
	if err != nil {
		t.Close()
		return nil, fmt.Errorf("%w: %w", ErrTunnelLost, err)
	}
	conn := &PortConn{tunnel: t, nodeError: make(chan string, 1)}
	go func() {
		text, _ := io.ReadAll(io.LimitReader(errorStream, 1<<16))
		conn.nodeError <- string(text)
	}()
	conn.Stream, err = open(corev1.StreamTypeData)
	if err != nil {
		t.Close()
		return nil, fmt.Errorf("%w: %w", ErrTunnelLost, err)
	}
	return conn, nil
}

// PortConn is a TCP connection to a pod.
type PortConn struct {
	*spdystream.Stream
	tunnel *Tunnel
	// nodeError receives the text of the error stream, which may be empty, when the connection ends.
	nodeError chan string
	// received is set once any data has arrived.
	received bool
}

// Read reads from the pod. If the connection ends before any data has arrived, it returns the node's error in place of io.EOF.
// If the tunnel broke, it returns ErrTunnelLost.
func (c *PortConn) Read(buffer []byte) (int, error) {
	count, err := c.Stream.Read(buffer)
	c.received = c.received || count > 0
	if !errors.Is(err, io.EOF) {
		return count, err
	}
	if !c.received {
		select {
		case text := <-c.nodeError:
			if text != "" {
				return 0, errors.New(text)
			}
		case <-time.After(time.Second):
		}
	}
	// A stream returns io.EOF both when the pod closes it and when the tunnel breaks.
	if !c.tunnel.isAlive() {
		return 0, ErrTunnelLost
	}
	return 0, io.EOF
}

// CloseWrite closes the sending half of the connection. The response can still be read.
func (c *PortConn) CloseWrite() error { return c.Stream.Close() }

// Close ends the connection and its tunnel.
func (c *PortConn) Close() error {
	c.tunnel.Close()
	_ = c.Stream.Reset() // This frees a frame that waits for a reader.
	return nil
}
