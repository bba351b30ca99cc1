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

// ErrTunnelLost marks a connection to a pod that broke on the way, and that the pod did not end.
var ErrTunnelLost = errors.New("the connection to the cluster was lost")

// Tunnel is a port-forward that carries one TCP connection. SPDY has no flow control, so connections that shared one
// would hold each other up.
type Tunnel struct {
	raw     net.Conn
	conn    *spdystream.Connection
	timeout time.Duration
	stop    func()
	// The library numbers its pings without a lock.
	pinging sync.Mutex
}

// OpenTunnel reaches the pod's node, and connects to no port yet. It ends with ctx.
func (c Container) OpenTunnel(ctx context.Context) (tunnel *Tunnel, err error) {
	request := c.Client.Typed().CoreV1().RESTClient().Post().Namespace(c.Namespace).Resource("pods").Name(c.Pod).SubResource("portforward")
	if err := request.Error(); err != nil {
		return nil, err
	}
	isLost := func(err error) bool { return transport.IsLost(err) || errors.Is(err, ErrTunnelLost) }
	// A handshake does nothing in the pod, so one that is lost can be repeated.
	err = backoff.Retry(isLost, func() error {
		var overSPDY error
		tunnel, overSPDY = c.tunnelOver(ctx, request.URL(), dialPortSPDY)
		if overSPDY == nil || ctx.Err() != nil {
			return overSPDY
		}
		tunnel, err = c.tunnelOver(ctx, request.URL(), dialPortWebSocket)
		if err == nil {
			return nil
		}
		return overSPDY
	})
	if err != nil {
		return nil, fmt.Errorf("cannot forward a port of %s: %w", c, c.named(err))
	}
	return tunnel, nil
}

func dialPortSPDY(ctx context.Context, config *rest.Config, address *url.URL) (net.Conn, error) {
	return dialSPDY(ctx, config, address, constants.PortForwardV1Name)
}

// dialPortWebSocket carries the same SPDY inside a WebSocket, as servers can from 1.31.
func dialPortWebSocket(ctx context.Context, config *rest.Config, address *url.URL) (net.Conn, error) {
	conn, err := dialWebSocket(ctx, config, address, constants.WebsocketsSPDYTunnelingPortForwardV1)
	if err != nil {
		return nil, err
	}
	return portforward.NewTunnelingConnection("client", conn), nil
}

func (c Container) tunnelOver(ctx context.Context, address *url.URL, dial func(context.Context, *rest.Config, *url.URL) (net.Conn, error)) (*Tunnel, error) {
	raw, err := dial(ctx, c.Client.RESTConfig(), address)
	if err != nil {
		return nil, err
	}
	alive := &keepAlive{}
	conn, err := spdystream.NewConnection(heardConn{raw, alive}, false)
	if err != nil {
		return nil, errors.Join(err, raw.Close())
	}
	go conn.Serve(spdystream.NoOpStreamHandler)
	// Pings keep gateways from dropping an idle connection. Silence cuts nothing, since either end may be slow to read.
	t := &Tunnel{raw: raw, conn: conn, timeout: c.Client.RequestTimeout()}
	ping := func() {
		if t.pinging.TryLock() {
			go func() {
				defer t.pinging.Unlock()
				_, _ = conn.Ping()
			}()
		}
	}
	stopPinging := alive.start(ping, ping)
	stopWatching := context.AfterFunc(ctx, func() { _ = raw.Close() })
	t.stop = sync.OnceFunc(func() {
		stopPinging()
		stopWatching()
	})

	// A proxy may grant the upgrade, and then pass no SPDY.
	if !t.answers() {
		t.Close()
		return nil, fmt.Errorf("%w before it had carried anything", ErrTunnelLost)
	}
	return t, nil
}

func (t *Tunnel) answers() bool {
	defer time.AfterFunc(t.timeout, t.Close).Stop()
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

// Connect makes the tunnel's one connection. That the port refuses it shows only in the first Read.
func (t *Tunnel) Connect(port int32) (*PortConn, error) {
	open := func(kind string) (*spdystream.Stream, error) {
		headers := http.Header{}
		headers.Set(corev1.PortHeader, strconv.Itoa(int(port)))
		headers.Set(corev1.PortForwardRequestIDHeader, "0")
		return openStream(t.conn, kind, headers, t.timeout)
	}
	complaints, err := open(corev1.StreamTypeError)
	if err != nil {
		t.Close()
		return nil, fmt.Errorf("%w: %w", ErrTunnelLost, err)
	}
	conn := &PortConn{tunnel: t, complaint: make(chan string, 1)}
	go func() {
		text, _ := io.ReadAll(io.LimitReader(complaints, 1<<16))
		conn.complaint <- string(text)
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
	// complaint gets what the node says went wrong, or "", when the connection ends.
	complaint chan string
	heard     bool
}

// Read gives the node's complaint in place of the end of a connection on which nothing came.
func (c *PortConn) Read(buffer []byte) (int, error) {
	count, err := c.Stream.Read(buffer)
	c.heard = c.heard || count > 0
	if !errors.Is(err, io.EOF) {
		return count, err
	}
	if !c.heard {
		select {
		case text := <-c.complaint:
			if text != "" {
				return 0, errors.New(text)
			}
		case <-time.After(time.Second):
		}
	}
	// A stream reads the same whether it was ended or cut.
	if !c.tunnel.answers() {
		return 0, ErrTunnelLost
	}
	return 0, io.EOF
}

// CloseWrite ends what is sent, and lets the answer come.
func (c *PortConn) CloseWrite() error { return c.Stream.Close() }

// Close ends the connection and its tunnel.
func (c *PortConn) Close() error {
	c.tunnel.Close()
	_ = c.Stream.Reset() // This frees a frame that waits for a reader.
	return nil
}
