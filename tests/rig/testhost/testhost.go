// Package testhost runs scripts/ssh-host, a real sshd with accounts of its own, for the tests and the benchmark.
package testhost

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"kubeplay/tests/rig/testenv"
)

// Engines is a script that prints the process id of each engine on the host.
const Engines = `grep -lsaP "\x00engine\x00--socket-fd" /proc/[0-9]*/cmdline | cut -d/ -f3`

// Host is a running sshd on loopback.
type Host struct {
	dir, port string
	server    *exec.Cmd
}

// Start starts a host, and returns once it listens. If collections is not empty, the host has that directory at /run/collections.
func Start(ctx context.Context, collections string) (*Host, error) {
	free, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	h := &Host{}
	_, h.port, _ = net.SplitHostPort(free.Addr().String())
	_ = free.Close()
	// This ignores TMPDIR, since the paths of ssh's sockets must be short.
	h.dir, err = os.MkdirTemp("/tmp", "ssh")
	if err != nil {
		return nil, err
	}
	log, err := os.Create(filepath.Join(h.dir, "log"))
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	h.server = exec.CommandContext(ctx, filepath.Join(testenv.Root(), "scripts", "ssh-host"), h.dir, h.port, collections)
	h.server.Stderr = log
	if err := h.server.Start(); err != nil {
		return nil, errors.Join(err, os.RemoveAll(h.dir))
	}
	if err := awaitListening(ctx, log.Name()); err != nil {
		return nil, errors.Join(err, h.Stop())
	}
	return h, nil
}

// awaitListening waits up to a minute for sshd's log to say that it listens. Its error quotes the log.
func awaitListening(ctx context.Context, logPath string) error {
	deadline := time.Now().Add(time.Minute)
	var logged []byte
	for time.Now().Before(deadline) && ctx.Err() == nil {
		logged, _ = os.ReadFile(logPath)
		if strings.Contains(string(logged), "Server listening") {
			return nil
		}
		time.Sleep(20 * time.Millisecond)
	}
	return fmt.Errorf("sshd did not start: %s", logged)
}

// Stop kills the host and everything that runs on it, and removes its files.
func (h *Host) Stop() error {
	// On SIGTERM the engines remove their sockets from /tmp, which the host shares with this machine.
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	args := h.Shell(`sudo sh -c 'kill $(` + Engines + `) && sleep 0.2'`)
	_ = exec.CommandContext(ctx, args[0], args[1:]...).Run()
	_ = h.server.Process.Kill()
	_ = h.server.Wait()
	return os.RemoveAll(h.dir)
}

// Variables returns the inventory variables that connect to the host as the user deploy, and run modules with a toolset's Python.
func (h *Host) Variables(toolset string) map[string]string {
	return map[string]string{
		"ansible_host":                "127.0.0.1",
		"ansible_port":                h.port,
		"ansible_user":                "deploy",
		"ansible_ssh_common_args":     strings.Join(h.options(), " "),
		"ansible_ssh_executable":      client("ssh"),
		"ansible_sftp_executable":     client("sftp"),
		"ansible_sftp_extra_args":     "-S" + client("ssh"), // As one word, or Ansible takes sftp for ssh.
		"ansible_ssh_timeout":         "60",
		"ansible_ssh_transfer_method": "sftp",
		"ansible_control_path_dir":    h.dir,
		"ansible_python_interpreter":  "/run/tools/" + toolset + "/bin/python",
		"ansible_remote_tmp":          "~/.ansible/tmp",
	}
}

// Shell returns an ssh command line, with any further flags, that runs a script on the host as the user deploy.
func (h *Host) Shell(script string, flags ...string) []string {
	args := append([]string{client("ssh"), "-p", h.port}, h.options()...)
	args = append(args, flags...)
	return append(args, "deploy@127.0.0.1", script)
}

// Write creates a file on the host that only its owner can read.
func (h *Host) Write(ctx context.Context, owner, path, text string) error {
	args := h.Shell(fmt.Sprintf(`sudo -u %s sh -c 'umask 077; mkdir -p %s; cat >%s'`, owner, filepath.Dir(path), path))
	command := exec.CommandContext(ctx, args[0], args[1:]...)
	command.Stdin = strings.NewReader(text)
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("writing %s: %w: %s", path, err, output)
	}
	return nil
}

// client returns the path of one of OpenSSH's client executables, such as ssh or sftp.
func client(name string) string {
	return filepath.Join(testenv.Root(), ".tools", "ssh", "usr", "bin", name)
}

// options returns the ssh flags that use the host's keys and ignore the user's ssh config.
func (h *Host) options() []string {
	return []string{
		"-F", "none", "-o", "IdentityFile=" + filepath.Join(h.dir, "key"), "-o", "IdentitiesOnly=yes",
		"-o", "UserKnownHostsFile=" + filepath.Join(h.dir, "known"), "-o", "StrictHostKeyChecking=yes",
	}
}
