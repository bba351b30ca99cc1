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

const frameSize = 32 << 10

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

// overWebSocket speaks the channel protocol itself, because client-go's executor
// takes a stream that closes with no status for a success. Its handshake starts the command.
func overWebSocket(ctx context.Context, config *rest.Config, address *url.URL, command Command, protocols ...string) error {
	conn, err := dialWebSocket(ctx, config, address, protocols...)
	switch {
	case transport.IsLost(err):
		return cutShort(err)
	case httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err):
		return notStarted{err}
	case err != nil:
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()

	alive := &keepAlive{mayBlock: command.mayBlock}
	// A ping has no deadline, since a write that times out ends all writing. Silence shows a failure.
	ping := func() { _ = conn.WriteControl(gorilla.PingMessage, nil, time.Time{}) }
	defer alive.start(ping, func() { _ = conn.Close() })()
	if command.Stdin != nil {
		go sendInput(conn, alive.paced(command.Stdin))
	}
	status, err := receiveOutput(conn, command, alive)
	if err != nil {
		return cutShort(err)
	}
	return statusError(status)
}

// sendInput leaves a failed write to the reader, which learns whether the command simply ended first.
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

// receiveOutput returns the status, which the server sends after all output.
func receiveOutput(conn *gorilla.Conn, command Command, alive *keepAlive) (metav1.Status, error) {
	conn.SetPongHandler(func(string) error {
		alive.hear()
		return nil
	})
	var statusText bytes.Buffer
	channels := map[byte]io.Writer{protocol.StreamStdOut: command.Stdout, protocol.StreamStdErr: command.Stderr, protocol.StreamErr: &statusText}
	buffer := make([]byte, frameSize)
	for {
		alive.hear()
		_, message, err := conn.NextReader()
		if gorilla.IsCloseError(err, gorilla.CloseNormalClosure) {
			return metav1.Status{}, errNoStatus
		} else if err != nil {
			return metav1.Status{}, err
		}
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

// statusError gives the same errors as client-go's executor.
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
