package pod

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/httpstream" //nolint:staticcheck // The SPDY upgrader's interface still names it.
	protocol "k8s.io/apimachinery/pkg/util/remotecommand"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/client-go/transport/spdy"
)

func overSPDY(ctx context.Context, config *rest.Config, address *url.URL, command Command) error {
	transport, upgrader, err := spdy.RoundTripperFor(config)
	if err != nil {
		return err
	}
	// Older protocols report no exit code.
	executor, err := remotecommand.NewSPDYExecutorForProtocols(transport, statusUpgrader{upgrader}, http.MethodPost, address, protocol.StreamProtocolV4Name)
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
type statusUpgrader struct{ spdy.Upgrader }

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
	return statusConnection{conn}, nil
}

type statusConnection struct{ httpstream.Connection }

func (c statusConnection) CreateStream(headers http.Header) (httpstream.Stream, error) {
	stream, err := c.Connection.CreateStream(headers)
	if err != nil || headers.Get(corev1.StreamType) != corev1.StreamTypeError {
		return stream, err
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
