package pod

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync/atomic"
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
	"kubeplay/internal/pause"
)

const maxHandshakes = 5

var (
	errSilence   = errors.New("timed out")
	errNoStreams = errors.New("the connection was lost before the command could start")
)

// overSPDY repeats a handshake that is cut or meets silence, since the command starts only once all its streams are opened.
func overSPDY(ctx context.Context, client *cluster.Client, address *url.URL, command Command, limit time.Duration) (mayHaveStarted bool, err error) {
	deadline := time.Now().Add(limit)
	silence := fmt.Errorf("%w: %s did not answer within %s (request_timeout)", errSilence, client.Host(), client.RequestTimeout())
	for attempt := 1; ; attempt++ {
		watched, lost := cluster.WithRetryWatch(ctx)
		watched, cancel := context.WithCancelCause(watched)
		patience := time.Until(deadline)
		if attempt < maxHandshakes {
			patience = min(patience, time.Duration(attempt)*client.Patience())
		}
		var committed atomic.Bool
		timer := time.AfterFunc(patience, func() { cancel(silence) })
		err = streamSPDY(watched, client.RESTConfig(), address, command, func() bool {
			committed.Store(timer.Stop())
			return committed.Load()
		})
		silent := !committed.Load() && !timer.Stop()
		cancel(nil)
		if silent {
			err = silence
		} else if committed.Load() {
			client.SPDY().NoteSuccess()
		}
		worthRepeating := silent || lost() || errors.Is(err, errNoStreams)
		if committed.Load() || !worthRepeating || attempt == maxHandshakes || time.Now().After(deadline) || ctx.Err() != nil {
			return committed.Load(), err
		}
		_ = pause.For(ctx, time.Duration(attempt)*100*time.Millisecond)
	}
}

func streamSPDY(ctx context.Context, config *rest.Config, address *url.URL, command Command, commit func() bool) error {
	transport, upgrader, err := spdy.RoundTripperFor(config)
	if err != nil {
		return err
	}
	// Older protocols report no exit code.
	executor, err := remotecommand.NewSPDYExecutorForProtocols(transport, statusUpgrader{upgrader, commit}, http.MethodPost, address, protocol.StreamProtocolV4Name)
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
	// commit is asked once the server has accepted the first stream, and says whether to open the others.
	commit func() bool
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
	// Each ping waits for its answer, so the connection is idle only if the other end is silent.
	conn.SetIdleTimeout(silenceEnds)
	return &statusConnection{Connection: conn, commit: u.commit}, nil
}

type statusConnection struct {
	httpstream.Connection
	commit    func() bool
	committed bool
}

func (c *statusConnection) CreateStream(headers http.Header) (httpstream.Stream, error) {
	stream, err := c.Connection.CreateStream(headers)
	if !c.committed {
		// A proxy may grant the upgrade, and then pass no SPDY.
		if c.committed = err == nil && c.commit(); !c.committed {
			return nil, errNoStreams
		}
	}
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
