package module

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"kubeplay/internal/base/file"
	"kubeplay/internal/pod"
)

const vaultHeader = "$ANSIBLE_VAULT;"

// execStreams are where a command's input comes from, and where its output goes.
type execStreams struct {
	// stdin is nil for no input.
	stdin pod.Input
	// stdout is nil if the output goes into the result.
	stdout *file.Pending
}

// openStreams opens the task's files, so that a bad path fails before the command runs. The caller must call close.
func (o *k8sExecOptions) openStreams(t *task) (streams execStreams, err error) {
	streams.stdin, err = o.openStdin(t)
	if err != nil {
		return execStreams{}, fmt.Errorf("stdin_file cannot be used: %w", err)
	}
	if o.StdoutFile != "" {
		streams.stdout, err = file.NewPending(o.StdoutFile)
		if err != nil {
			streams.close()
			return execStreams{}, fmt.Errorf("stdout_file cannot be used: %w", err)
		}
	}
	return streams, nil
}

func (o *k8sExecOptions) openStdin(t *task) (pod.Input, error) {
	if o.Stdin != "" {
		return strings.NewReader(o.Stdin), nil
	} else if o.StdinFile == "" {
		return nil, nil
	}
	if text, vaulted := t.decrypted(o.StdinFile); vaulted {
		return bytes.NewReader(text), nil
	}
	source, err := file.OpenSource(o.StdinFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s does not exist on the task's host", o.StdinFile)
	} else if err != nil {
		return nil, err
	}
	start := make([]byte, len(vaultHeader))
	_, _ = source.ReadAt(start, 0) // A failure shows again when the file is sent.
	if string(start) == vaultHeader {
		source.Close()
		return nil, fmt.Errorf("%s is vaulted, and only a file that Ansible finds on the controller is decrypted; pass its text in stdin, with the file lookup", o.StdinFile)
	}
	return source, nil
}

func (s execStreams) close() {
	if source, isFile := s.stdin.(*file.Source); isFile {
		source.Close()
	}
	if s.stdout != nil {
		s.stdout.Close()
	}
}
