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

	"kubeplay/internal/cluster"
)

const (
	pingEvery   = 5 * time.Second
	silenceEnds = time.Minute
	frameSize   = 32 << 10
)

// overWebSocket speaks the channel protocol itself, because client-go's executor
// takes a stream that closes with no status for a success.
func overWebSocket(ctx context.Context, config *rest.Config, address *url.URL, command Command) error {
	transport, holder, err := websocket.RoundTripperFor(config)
	if err != nil {
		return err
	}
	watched, maybeStarted := cluster.WithRetryWatch(ctx)
	request, err := http.NewRequestWithContext(watched, http.MethodGet, address.String(), nil)
	if err != nil {
		return err
	}
	conn, err := websocket.Negotiate(transport, holder, request, protocol.StreamProtocolV5Name)
	if err != nil && maybeStarted() {
		return cutShort(err)
	} else if err != nil {
		return err
	}
	defer conn.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = conn.Close() })

	go keepAlive(ctx, conn)
	if command.Stdin != nil {
		go sendInput(conn, command.Stdin)
	}
	status, err := receiveOutput(conn, command)
	if err != nil {
		return cutShort(err)
	}
	return statusError(status)
}

func keepAlive(ctx context.Context, conn *gorilla.Conn) {
	ticker := time.NewTicker(pingEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			_ = conn.WriteControl(gorilla.PingMessage, nil, time.Now().Add(silenceEnds)) // The reader notices the silence.
		}
	}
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
		if errors.Is(err, io.EOF) {
			_ = conn.WriteMessage(gorilla.BinaryMessage, []byte{protocol.StreamClose, protocol.StreamStdIn})
		}
		if err != nil {
			return
		}
	}
}

// receiveOutput returns the status, which the server sends after all output.
func receiveOutput(conn *gorilla.Conn, command Command) (metav1.Status, error) {
	heard := func(string) error { return conn.SetReadDeadline(time.Now().Add(silenceEnds)) }
	conn.SetPongHandler(heard)
	var statusText bytes.Buffer
	channels := map[byte]io.Writer{protocol.StreamStdOut: command.Stdout, protocol.StreamStdErr: command.Stderr, protocol.StreamErr: &statusText}
	buffer := make([]byte, frameSize)
	for {
		_ = heard("")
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
