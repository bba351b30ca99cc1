package pod

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	gorilla "github.com/gorilla/websocket"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	protocol "k8s.io/apimachinery/pkg/util/remotecommand"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport/websocket"
	utilexec "k8s.io/client-go/util/exec"
	"k8s.io/streaming/pkg/httpstream"

	"kubeplay/internal/cluster/transport"
)

// frameSize is the size in bytes of the buffers for a stream's messages.
const frameSize = 32 << 10

// dialWebSocket opens a WebSocket that speaks one of the given subprotocols.
func dialWebSocket(ctx context.Context, config *rest.Config, address *url.URL, protocols ...string) (*gorilla.Conn, error) {
	upgrader, holder, err := websocket.RoundTripperFor(config)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	return websocket.Negotiate(upgrader, holder, request, protocols...)
}

// execWebSocket runs the command over a WebSocket. The handshake itself starts the command.
// It replaces client-go's executor, which treats a stream that closes with no status as a success.
func execWebSocket(ctx context.Context, config *rest.Config, address *url.URL, command Command, protocols ...string) error {
	conn, err := dialWebSocket(ctx, config, address, protocols...)
	switch {
	case transport.IsLost(err):
		return lostError(err)
	case httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err):
		return notStartedError{err}
	case err != nil:
		return err
	}
	defer conn.Close()
	stopWatching := context.AfterFunc(ctx, func() { _ = conn.Close() })
	defer stopWatching()

	alive := &keepAlive{mayBlock: command.mayBlock}
	// A ping has no deadline, since a write that times out breaks all later writes. The idle timeout detects a failure.
	ping := func() { _ = conn.WriteControl(gorilla.PingMessage, nil, time.Time{}) }
	stopKeepAlive := alive.start(ping, func() { _ = conn.Close() })
	defer stopKeepAlive()
	if command.Stdin != nil {
		go sendInput(conn, alive.withPings(command.Stdin))
	}
	status, err := receiveOutput(conn, command, alive)
	if err != nil {
		return lostError(err)
	}
	return statusError(status)
}

// sendInput copies stdin to the WebSocket, and then closes the command's stdin if the protocol can.
// It ignores a failed write, since the command may simply have ended first. receiveOutput reports a lost connection.
func sendInput(conn *gorilla.Conn, stdin io.Reader) {
	frame := make([]byte, frameSize)
	frame[0] = protocol.StreamStdIn
	for {
		count, err := stdin.Read(frame[1:])
		if count > 0 && conn.WriteMessage(gorilla.BinaryMessage, frame[:1+count]) != nil {
			return
		}
		if errors.Is(err, io.EOF) && conn.Subprotocol() == protocol.StreamProtocolV5Name {
			_ = conn.WriteMessage(gorilla.BinaryMessage, []byte{protocol.StreamClose, protocol.StreamStdIn})
		}
		if err != nil {
			return
		}
	}
}

// receiveOutput copies the command's output to its writers, and returns the status that the server sends after it.
func receiveOutput(conn *gorilla.Conn, command Command, alive *keepAlive) (metav1.Status, error) {
	conn.SetPongHandler(func(string) error {
		alive.touch()
		return nil
	})
	var statusText bytes.Buffer
	channels := map[byte]io.Writer{
		protocol.StreamStdOut: command.Stdout,
		protocol.StreamStdErr: command.Stderr,
		protocol.StreamErr:    &statusText,
	}
	buffer := make([]byte, frameSize)
	for {
		alive.touch()
		_, message, err := conn.NextReader()
		if gorilla.IsCloseError(err, gorilla.CloseNormalClosure) {
			return metav1.Status{}, errNoStatus
		}
		if err != nil {
			return metav1.Status{}, err
		}
		// A message's first byte is its channel.
		if _, err := io.ReadFull(message, buffer[:1]); err != nil || channels[buffer[0]] == nil {
			continue
		}
		if _, err := io.CopyBuffer(channels[buffer[0]], message, buffer); err != nil {
			return metav1.Status{}, err
		}
		var status metav1.Status
		if statusText.Len() > 0 && json.Unmarshal(statusText.Bytes(), &status) == nil {
			return status, nil
		}
	}
}

// statusError converts an exec's final status to the error that client-go's executor would return, or to nil for a success.
func statusError(status metav1.Status) error {
	if status.Status == metav1.StatusSuccess {
		return nil
	}
	if status.Reason == protocol.NonZeroExitCodeReason && status.Details != nil {
		for _, cause := range status.Details.Causes {
			if code, err := strconv.Atoi(cause.Message); err == nil && cause.Type == protocol.ExitCodeCauseType {
				return utilexec.CodeExitError{Err: errors.New(status.Message), Code: code}
			}
		}
	}
	return errors.New(status.Message)
}
