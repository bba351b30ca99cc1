package forward

import (
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"syscall"

	"kubeplay/internal/base/child"
)

// Run is the Ansible run that a forward belongs to.
type Run struct {
	ID string `json:"id"`
	// Controller is the process whose end is the run's. It is 0 on another host, where the controller has to Hold a forward.
	Controller int `json:"controller"`
	// Subshells are processes of the controller that may outlive it, and keep the run going.
	Subshells []int `json:"subshells,omitempty"`
}

// isAlive reports whether the controller or any of its subshells still runs.
func (r Run) isAlive() bool {
	return child.Alive(r.Controller) || slices.ContainsFunc(r.Subshells, child.Alive)
}

// directory returns where this user's forwards in the run have their control sockets.
func (r Run) directory() string {
	return fmt.Sprintf("/tmp/kubeplay-forwards-%x-%d", sha256.Sum224([]byte(r.ID)), os.Geteuid())
}

// checkPrivate returns an error unless the path is a directory that only this user can enter.
func checkPrivate(directory string) error {
	info, err := os.Lstat(directory)
	if err != nil {
		return err
	}
	owner, _ := info.Sys().(*syscall.Stat_t)
	if !info.IsDir() || info.Mode().Perm() != 0o700 || int(owner.Uid) != os.Geteuid() {
		return fmt.Errorf("%s is not a private directory of this user: remove it", directory)
	}
	return nil
}

// Record describes a forward that is open.
type Record struct {
	Server, Namespace, Service, Pod string
	Port                            int32
	PortName                        string
	// RequestedPort is the local port that the task asked for, or 0 for any.
	RequestedPort int
	// LocalPort is the port that the forward listens on.
	LocalPort int
}

// Name returns the name of the forward's control socket. Two tasks that ask for the same forward get the same name.
func (r Record) Name() string {
	r.LocalPort = 0
	r.PortName = ""
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%#v", r)))[:12]
}
