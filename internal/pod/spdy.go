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

// overSPDY opens the streams itself. client-go's executor takes a stream that closes with no status for a success,
// and pings while output arrives. The command starts only once all its streams are open.
func overSPDY(ctx context.Context, client *cluster.Client, address *url.URL, command Command) error {
	raw, err := dialSPDY(ctx, client.RESTConfig(), address, protocol.StreamProtocolV4Name) // Older ones report no exit code.
	if err != nil {
		return notStarted{err}
	}
	defer raw.Close()
	defer context.AfterFunc(ctx, func() { _ = raw.Close() })()
	alive := &keepAlive{mayBlock: command.mayBlock}
	conn, err := spdystream.NewConnection(heardConn{raw, alive}, false)
	if err != nil {
		return notStarted{err}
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
			return notStarted{fmt.Errorf("the connection was lost before the command could start: %w", err)}
		} else if err != nil {
			return cutShort(err)
		}
	}
	defer alive.start(func() { go func() { _, _ = conn.Ping() }() }, func() { _ = raw.Close() })()
	if stdin := streams[corev1.StreamTypeStdin]; stdin != nil {
		go func() {
			if _, err := io.Copy(stdin, alive.paced(command.Stdin)); err == nil {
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
		return cutShort(errNoStatus)
	}
	return statusError(status)
}

// copyToEnd reads a stream to its end, even after the writer has failed. While one frame is unread, spdystream ends no
// stream of a closed connection. The writer reports its own failure, and the status shows a cut.
func copyToEnd(to io.Writer, stream io.Reader) {
	if _, err := io.Copy(to, stream); err != nil {
		_, _ = io.Copy(io.Discard, stream)
	}
}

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
		return stream, nil // Reading it tells whether its output came first.
	}
}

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
		refusal := apierrors.NewGenericServerResponse(response.StatusCode, http.MethodPost, schema.GroupResource{}, "", "", 0, false)
		if response.StatusCode >= http.StatusBadRequest {
			_ = json.NewDecoder(response.Body).Decode(&refusal.ErrStatus) // Without a Status, the code says enough.
		}
		return nil, refusal
	}
	return upgrader.conn, nil
}

// spdyUpgrader keeps the connection on which the server has granted an upgrade.
type spdyUpgrader struct {
	*spdy.SpdyRoundTripper
	conn net.Conn
}

func (u *spdyUpgrader) RoundTrip(request *http.Request) (*http.Response, error) {
	conn, err := u.Dial(request)
	if err != nil {
		return nil, err
	}
	// Every attempt's context ends, which closes each connection but the one that is kept.
	keep := context.AfterFunc(request.Context(), func() { _ = conn.Close() })
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err == nil && response.StatusCode == http.StatusSwitchingProtocols && keep() {
		u.conn = conn
	}
	return response, err
}

// heardConn tells a keepAlive of all that arrives.
type heardConn struct {
	net.Conn
	alive *keepAlive
}

func (c heardConn) Read(buffer []byte) (int, error) {
	defer c.alive.hear()
	return c.Conn.Read(buffer)
}
