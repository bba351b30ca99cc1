package forward

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// A run may have several engines, so each forward has a control socket in its run's directory, where any of them finds it.
// On a new connection the forward sends its Record as JSON. The client may then send one of these commands.
const (
	commandClose = 'c' // The forward closes its port, and then the connection.
	commandHold  = 'h' // The forward ends when this connection does.
	commandAwait = 'a' // The forward sends the same letter back once it is held.
)

// controlTimeout limits each exchange on a control socket, other than a hold.
const controlTimeout = 30 * time.Second

// dialControl connects to a forward's control socket, and reads its record. The connection is nil if no such forward is open.
func (r Run) dialControl(ctx context.Context, name string) (net.Conn, Record, error) {
	var conn net.Conn
	err := checkPrivate(r.directory())
	if err == nil {
		conn, err = new(net.Dialer).DialContext(ctx, "unix", filepath.Join(r.directory(), filepath.Base(name)))
	}
	if errors.Is(err, os.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
		return nil, Record{}, nil
	}
	if err != nil {
		return nil, Record{}, err
	}
	_ = conn.SetDeadline(time.Now().Add(controlTimeout))
	var record Record
	if err := json.NewDecoder(conn).Decode(&record); err != nil {
		_ = conn.Close()
		if errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) { // The forward has just ended.
			return nil, Record{}, nil
		}
		return nil, Record{}, err
	}
	return conn, record, nil
}

// List returns the forwards that this user has open in the run.
func (r Run) List(ctx context.Context) ([]Record, error) {
	var records []Record
	entries, _ := os.ReadDir(r.directory())
	for _, entry := range entries {
		conn, record, err := r.dialControl(ctx, entry.Name())
		if err != nil {
			return nil, err
		}
		if conn != nil {
			records = append(records, record)
			_ = conn.Close()
		}
	}
	return records, nil
}

// sendCommand sends a command to a forward, and returns its response. That is empty if the forward has ended.
func (r Run) sendCommand(ctx context.Context, name string, command byte) (string, error) {
	conn, _, err := r.dialControl(ctx, name)
	if conn == nil {
		return "", err
	}
	defer conn.Close()
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	defer stop()
	if command == commandHold {
		_ = conn.SetDeadline(time.Time{})
	}
	if _, err := conn.Write([]byte{command}); err != nil {
		return "", nil
	}
	response, err := io.ReadAll(conn)
	if errors.Is(err, syscall.ECONNRESET) {
		err = nil
	}
	return string(response), err
}

// Close ends a forward, and returns once nothing listens on its port.
func (r Run) Close(ctx context.Context, name string) error {
	_, err := r.sendCommand(ctx, name, commandClose)
	return err
}

// Hold keeps a forward open until ctx ends, and so ends it then. It returns earlier if the forward is closed.
func (r Run) Hold(ctx context.Context, name string) error {
	_, err := r.sendCommand(ctx, name, commandHold)
	return err
}

// AwaitHold waits until someone holds the forward. It returns an error if the forward ends first.
func (r Run) AwaitHold(ctx context.Context, name string) error {
	if response, _ := r.sendCommand(ctx, name, commandAwait); response == "" {
		return errors.New("the controller could not keep a second connection to this host, so the forward was closed: " +
			"use the ssh connection, or delegate the task to localhost")
	}
	return nil
}
