package pod

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/moby/spdystream"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	protocol "k8s.io/apimachinery/pkg/util/remotecommand"
	"k8s.io/client-go/rest"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"

	"kubeplay/internal/cluster"
)

// execSPDY runs the command over SPDY. The command starts only once all its streams are open.
// It replaces client-go's executor, which treats a stream that closes with no status as a success, and pings while output arrives.
func execSPDY(ctx context.Context, client *cluster.Client, address *url.URL, command Command) error {
	raw, err := dialSPDY(ctx, client.RESTConfig(), address, protocol.StreamProtocolV4Name) // Older ones report no exit code.
	if err != nil {
		return notStartedError{err}
	}
	defer raw.Close()
	stopWatching := context.AfterFunc(ctx, func() { _ = raw.Close() })
	defer stopWatching()
	alive := &keepAlive{mayBlock: command.mayBlock}
	conn, err := spdystream.NewConnection(activityConn{raw, alive}, false)
	if err != nil {
		return notStartedError{err}
	}
	go conn.Serve(spdystream.NoOpStreamHandler)

	streams := map[string]*spdystream.Stream{}
	for _, kind := range []string{corev1.StreamTypeError, corev1.StreamTypeStdin, corev1.StreamTypeStdout, corev1.StreamTypeStderr} {
		if kind == corev1.StreamTypeStdin && command.Stdin == nil {
			continue
		}
		streams[kind], err = openStream(conn, kind, http.Header{}, client.RequestTimeout())
		if err != nil && kind == corev1.StreamTypeError {
			// A proxy may grant the upgrade, and then pass no SPDY.
			return notStartedError{fmt.Errorf("the connection was lost before the command could start: %w", err)}
		}
		if err != nil {
			return lostError(err)
		}
	}
	ping := func() {
		go func() { _, _ = conn.Ping() }()
	}
	stopKeepAlive := alive.start(ping, func() { _ = raw.Close() })
	defer stopKeepAlive()
	if stdin := streams[corev1.StreamTypeStdin]; stdin != nil {
		go func() {
			if _, err := io.Copy(stdin, alive.withPings(command.Stdin)); err == nil {
				_ = stdin.Close()
			}
		}()
	}
	var outputs sync.WaitGroup
	outputs.Go(func() { copyToEnd(command.Stdout, streams[corev1.StreamTypeStdout]) })
	outputs.Go(func() { copyToEnd(command.Stderr, streams[corev1.StreamTypeStderr]) })
	text, _ := io.ReadAll(streams[corev1.StreamTypeError])
	outputs.Wait()
	var status metav1.Status
	if json.Unmarshal(text, &status) != nil {
		return lostError(errNoStatus)
	}
	return statusError(status)
}

// copyToEnd copies a stream, and drains it if the writer fails: while one frame is unread, spdystream ends no stream of a closed
// connection. It returns no error, since the writer reports its own, and a missing status shows that the connection was lost.
func copyToEnd(to io.Writer, stream io.Reader) {
	if _, err := io.Copy(to, stream); err != nil {
		_, _ = io.Copy(io.Discard, stream)
	}
}

// openStream opens a stream of the given type, and waits up to limit for the server to accept it.
func openStream(conn *spdystream.Connection, kind string, headers http.Header, limit time.Duration) (*spdystream.Stream, error) {
	headers.Set(corev1.StreamType, kind)
	stream, err := conn.CreateStream(headers, nil, false)
	if err != nil {
		return nil, err
	}
	opened := make(chan error, 1)
	go func() { opened <- stream.WaitTimeout(limit) }()
	select {
	case err = <-opened:
		return stream, err
	case <-conn.CloseChan():
		return stream, nil // The command may have ended already. Reading the streams shows whether it has.
	}
}

// dialSPDY sends an upgrade request for the given protocol version, and returns the upgraded connection.
// If the server rejects the request, the error is an API status error.
func dialSPDY(ctx context.Context, config *rest.Config, address *url.URL, version string) (net.Conn, error) {
	tlsConfig, err := rest.TLSConfigFor(config)
	if err != nil {
		return nil, err
	}
	dialer, err := spdy.NewRoundTripperWithConfig(spdy.RoundTripperConfig{TLS: tlsConfig, Proxier: config.Proxy})
	if err != nil {
		return nil, err
	}
	upgrader := &spdyUpgrader{SpdyRoundTripper: dialer}
	transport, err := rest.HTTPWrappersForConfig(config, upgrader)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set(httpstream.HeaderConnection, httpstream.HeaderUpgrade)
	request.Header.Set(httpstream.HeaderUpgrade, spdy.HeaderSpdy31)
	request.Header.Set(httpstream.HeaderProtocolVersion, version)
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusSwitchingProtocols {
		statusErr := apierrors.NewGenericServerResponse(response.StatusCode, http.MethodPost, schema.GroupResource{}, "", "", 0, false)
		if response.StatusCode >= http.StatusBadRequest {
			_ = json.NewDecoder(response.Body).Decode(&statusErr.ErrStatus) // Without a Status, the code says enough.
		}
		return nil, statusErr
	}
	return upgrader.conn, nil
}

// spdyUpgrader keeps the connection on which the server has granted an upgrade.
type spdyUpgrader struct {
	*spdy.SpdyRoundTripper
	conn net.Conn
}

// RoundTrip sends the request on a new connection, and keeps that connection if the server switches protocols.
func (u *spdyUpgrader) RoundTrip(request *http.Request) (*http.Response, error) {
	conn, err := u.Dial(request)
	if err != nil {
		return nil, err
	}
	// The connection is closed when the request's context ends, unless the upgrade succeeds first.
	cancelClose := context.AfterFunc(request.Context(), func() { _ = conn.Close() })
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err == nil && response.StatusCode == http.StatusSwitchingProtocols && cancelClose() {
		u.conn = conn
	}
	return response, err
}

// activityConn is a connection that reports each read to a keepAlive.
type activityConn struct {
	net.Conn
	alive *keepAlive
}

func (c activityConn) Read(buffer []byte) (int, error) {
	defer c.alive.touch()
	return c.Conn.Read(buffer)
}
