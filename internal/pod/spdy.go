package pod

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/httpstream" //nolint:staticcheck // The SPDY upgrader's interface still names it.
	protocol "k8s.io/apimachinery/pkg/util/remotecommand"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/client-go/transport/spdy"

	"kubeplay/internal/cluster"
)

const maxHandshakes = 5

// overSPDY repeats a handshake that is cut or meets silence, since the command starts only once its streams are opened.
func overSPDY(ctx context.Context, client *cluster.Client, address *url.URL, command Command) (upgraded bool, err error) {
	deadline := time.Now().Add(client.RequestTimeout())
	silence := fmt.Errorf("timed out: %s did not answer within %s (request_timeout)", client.Host(), client.RequestTimeout())
	for attempt := 1; ; attempt++ {
		watched, lost := cluster.WithRetryWatch(ctx)
		watched, cancel := context.WithCancelCause(watched)
		patience := time.Until(deadline)
		if attempt < maxHandshakes {
			patience = min(patience, time.Duration(attempt)*client.Patience())
		}
		timer := time.AfterFunc(patience, func() { cancel(silence) })
		err = streamSPDY(watched, client.RESTConfig(), address, command, func() bool {
			upgraded = timer.Stop()
			return upgraded
		})
		silent := !upgraded && !timer.Stop()
		cancel(nil)
		if silent {
			err = silence
		}
		if upgraded || !silent && !lost() || attempt == maxHandshakes || time.Now().After(deadline) || ctx.Err() != nil {
			return upgraded, err
		}
		time.Sleep(time.Duration(attempt) * 100 * time.Millisecond)
	}
}

func streamSPDY(ctx context.Context, config *rest.Config, address *url.URL, command Command, inTime func() bool) error {
	transport, upgrader, err := spdy.RoundTripperFor(config)
	if err != nil {
		return err
	}
	// Older protocols report no exit code.
	executor, err := remotecommand.NewSPDYExecutorForProtocols(transport, statusUpgrader{upgrader, inTime}, http.MethodPost, address, protocol.StreamProtocolV4Name)
	if err != nil {
		return err
	}
	err = executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdin: command.Stdin, Stdout: command.Stdout, Stderr: command.Stderr})
	if errors.Is(err, errNoStatus) {
		return cutShort(errNoStatus)
	}
	return err
}

// statusUpgrader makes a failure of a status stream that ends empty, which client-go takes for a success.
type statusUpgrader struct {
	spdy.Upgrader
	// inTime is asked after the handshake, and before anything that starts the command.
	inTime func() bool
}

func (u statusUpgrader) NewConnection(response *http.Response) (httpstream.Connection, error) {
	// The upgrader would keep only the words of a refusal, and not its code.
	if response.StatusCode >= http.StatusBadRequest {
		defer response.Body.Close()
		refusal := apierrors.NewGenericServerResponse(response.StatusCode, http.MethodPost, schema.GroupResource{}, "", "", 0, false)
		_ = json.NewDecoder(response.Body).Decode(&refusal.ErrStatus) // Without a Status, the code says enough.
		return nil, refusal
	}
	conn, err := u.Upgrader.NewConnection(response)
	if err != nil {
		return nil, err
	}
	if !u.inTime() {
		_ = conn.Close()
		return nil, context.DeadlineExceeded
	}
	// Each ping waits for its answer, so the connection is idle only if the other end is silent.
	conn.SetIdleTimeout(silenceEnds)
	return statusConnection{conn}, nil
}

type statusConnection struct{ httpstream.Connection }

func (c statusConnection) CreateStream(headers http.Header) (httpstream.Stream, error) {
	stream, err := c.Connection.CreateStream(headers)
	if err != nil {
		return nil, cutShort(err)
	} else if headers.Get(corev1.StreamType) != corev1.StreamTypeError {
		return stream, nil
	}
	return &statusStream{Stream: stream}, nil
}

type statusStream struct {
	httpstream.Stream
	heard bool
}

func (s *statusStream) Read(buffer []byte) (int, error) {
	count, err := s.Stream.Read(buffer)
	s.heard = s.heard || count > 0
	if errors.Is(err, io.EOF) && !s.heard {
		return 0, errNoStatus
	}
	return count, err
}
