// Package kustomize builds kustomizations, with the built-in library or with a program that the user names.
package kustomize

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	"kubeplay/internal/manifest"
	"kubeplay/internal/notice"
)

// Options describe one build.
type Options struct {
	// Dir is a folder, or the URL of a git repository.
	Dir string
	// Flags are those of `kustomize build`.
	Flags []string
	// Program is a kustomize or a kubectl to run instead of the built-in library.
	Program string
	// Environment holds further variables, as NAME=VALUE.
	Environment []string
	Timeout     time.Duration
}

var urlCredentials = regexp.MustCompile(`://[^/\s]+@`)

// Build returns the objects as YAML documents. What kustomize warns of becomes a warning.
func Build(ctx context.Context, o Options) (string, error) {
	if strings.HasPrefix(o.Dir, "-") {
		return "", fmt.Errorf("dir must be a folder or a URL, not the flag %q; flags go in opt_dirs", o.Dir)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, o.Timeout, fmt.Errorf("it did not end within %s", o.Timeout))
	defer cancel()
	command, err := o.command(ctx)
	if err != nil {
		return "", err
	}
	stdout, stderr := &limitedOutput{stop: cancel}, &limitedOutput{stop: cancel}
	command.Stdout, command.Stderr = stdout, stderr
	// With no terminal and no prompts, git and ssh fail where they would ask for a password.
	command.Env = append(append(os.Environ(), "GIT_TERMINAL_PROMPT=0", "SSH_ASKPASS_REQUIRE=never"), o.Environment...)
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	command.WaitDelay = 5 * time.Second

	err = command.Run()
	said := strings.TrimSpace(stderr.text.String())
	switch {
	case stdout.full || stderr.full:
		err = fmt.Errorf("it wrote more than %d MiB", manifest.MaxSize>>20)
	case err != nil && ctx.Err() != nil:
		err = context.Cause(ctx)
	case err != nil && said != "":
		err = errors.New(strings.TrimPrefix(said, "kubeplay: "))
	}
	if err != nil {
		return "", errors.New(hideCredentials(fmt.Sprintf("kustomize command failed for %s: %v", o.Dir, err)))
	}
	for line := range strings.Lines(said) {
		if line = strings.TrimSpace(strings.TrimPrefix(line, "# Warning:")); line != "" {
			notice.Warn(ctx, "kustomize: %s", hideCredentials(line))
		}
	}
	return stdout.text.String(), nil
}

func (o Options) command(ctx context.Context) (*exec.Cmd, error) {
	if o.Program != "" {
		verb := "build"
		if name := filepath.Base(o.Program); name == "oc" || strings.HasPrefix(name, "kubectl") {
			verb = "kustomize"
		}
		return exec.CommandContext(ctx, o.Program, append([]string{verb, o.Dir}, o.Flags...)...), nil
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	request, err := json.Marshal(job{Dir: o.Dir, Flags: o.Flags})
	if err != nil {
		return nil, err
	}
	command := exec.CommandContext(ctx, self, Subcommand)
	command.Stdin = bytes.NewReader(request)
	return command, nil
}

func hideCredentials(text string) string {
	return urlCredentials.ReplaceAllString(text, "://********@")
}

// limitedOutput stops a program that writes more than a manifest may hold.
type limitedOutput struct {
	text strings.Builder
	full bool
	stop func()
}

func (l *limitedOutput) Write(data []byte) (int, error) {
	if l.text.Len()+len(data) > manifest.MaxSize {
		l.full = true
		l.stop()
		return len(data), nil
	}
	return l.text.Write(data)
}
