package forward

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// Run is the Ansible run that a forward belongs to.
type Run struct {
	ID string `json:"id"`
	// Controller is the process whose end is the run's. It is 0 on another host, where the controller has to Hold a forward.
	Controller int `json:"controller"`
	// Subshells are processes of the controller that may outlive it, and keep the run going.
	Subshells []int `json:"subshells,omitempty"`
}

// Record describes a forward that is open.
type Record struct {
	Server, Namespace, Service, Pod string
	Port                            int32
	PortName                        string
	// Asked is the local port that the task asked for, or 0 for any.
	Asked, LocalPort int
}

// Each forward is a process with a socket in its run's folder, so that every engine of the run finds it.
// The process greets with its Record, and the caller may then send one of these.
const (
	orderClose = 'c' // answered by hanging up, once the port is closed
	orderHold  = 'h' // the forward ends when this connection does
	orderAwait = 'a' // answered with the same letter, once the forward is held
)

const answerLimit = 30 * time.Second

func (r Run) folder() string {
	return fmt.Sprintf("/tmp/kubeplay-forwards-%x-%d", sha256.Sum224([]byte(r.ID)), os.Geteuid())
}

// Name is the same for two records that ask for the same forward.
func (r Record) Name() string {
	r.LocalPort = 0
	r.PortName = ""
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%#v", r)))[:12]
}

func checkPrivate(folder string) error {
	info, err := os.Lstat(folder)
	if err != nil {
		return err
	}
	if owner, _ := info.Sys().(*syscall.Stat_t); !info.IsDir() || info.Mode().Perm() != 0o700 || int(owner.Uid) != os.Geteuid() {
		return fmt.Errorf("%s is not a private folder of this user: remove it", folder)
	}
	return nil
}

// call returns a nil connection if no such forward is open.
func (r Run) call(ctx context.Context, name string) (conn net.Conn, record Record, err error) {
	err = checkPrivate(r.folder())
	if err == nil {
		conn, err = new(net.Dialer).DialContext(ctx, "unix", filepath.Join(r.folder(), filepath.Base(name)))
	}
	if errors.Is(err, os.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
		return nil, record, nil
	} else if err != nil {
		return nil, record, err
	}
	_ = conn.SetDeadline(time.Now().Add(answerLimit))
	err = json.NewDecoder(conn).Decode(&record)
	if err != nil {
		_ = conn.Close()
		if errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) { // It has just ended.
			err = nil
		}
		return nil, record, err
	}
	return conn, record, nil
}

// List returns the forwards that this user has open in the run.
func (r Run) List(ctx context.Context) (records []Record, err error) {
	entries, _ := os.ReadDir(r.folder())
	for _, entry := range entries {
		conn, record, err := r.call(ctx, entry.Name())
		if err != nil {
			return nil, err
		} else if conn != nil {
			records = append(records, record)
			_ = conn.Close()
		}
	}
	return records, nil
}

// order returns the forward's answer, which is empty if it has ended.
func (r Run) order(ctx context.Context, name string, order byte) (string, error) {
	conn, _, err := r.call(ctx, name)
	if conn == nil {
		return "", err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if order == orderHold {
		_ = conn.SetDeadline(time.Time{})
	}
	if _, err := conn.Write([]byte{order}); err != nil {
		return "", nil
	}
	answer, err := io.ReadAll(conn)
	if errors.Is(err, syscall.ECONNRESET) {
		err = nil
	}
	return string(answer), err
}

// Close returns once nothing listens on the forward's port.
func (r Run) Close(ctx context.Context, name string) error {
	_, err := r.order(ctx, name, orderClose)
	return err
}

// Hold keeps a forward open until ctx ends. It returns earlier if the forward is closed.
func (r Run) Hold(ctx context.Context, name string) error {
	_, err := r.order(ctx, name, orderHold)
	return err
}

// AwaitHold fails unless someone holds the forward soon.
func (r Run) AwaitHold(ctx context.Context, name string) error {
	if answer, _ := r.order(ctx, name, orderAwait); answer == "" {
		return errors.New("the controller could not keep a second connection to this host, so the forward was closed: " +
			"use the ssh connection, or delegate the task to localhost")
	}
	return nil
}
