package charts

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"helm.sh/helm/v4/pkg/cli"
	"helm.sh/helm/v4/pkg/postrenderer"
)

const postRenderTimeout = 5 * time.Minute

// PostRenderer finds a program, as Helm 3 does, or else a plugin, as Helm 4 does. An empty name gives none.
func PostRenderer(ctx context.Context, nameOrPath string) (postrenderer.PostRenderer, error) {
	if nameOrPath == "" {
		return nil, nil
	}
	path, err := exec.LookPath(nameOrPath)
	if err == nil {
		return renderer(func(manifests *bytes.Buffer) (*bytes.Buffer, error) { return runProgram(ctx, path, manifests) }), nil
	}
	plugin, pluginErr := postrenderer.NewPostRendererPlugin(cli.New(), nameOrPath)
	if pluginErr != nil {
		return nil, fmt.Errorf("unable to find binary at %s, or a post-renderer plugin of that name: %w", nameOrPath, err)
	}
	return renderer(func(manifests *bytes.Buffer) (*bytes.Buffer, error) {
		ctx, cancel := limitRendering(ctx)
		defer cancel()
		return untilDone(ctx, func() (*bytes.Buffer, error) { return plugin.Run(manifests) })
	}), nil
}

type renderer func(manifests *bytes.Buffer) (*bytes.Buffer, error)

func (r renderer) Run(manifests *bytes.Buffer) (*bytes.Buffer, error) { return r(manifests) }

func limitRendering(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, postRenderTimeout, fmt.Errorf("the post-renderer did not finish in %s", postRenderTimeout))
}

func runProgram(ctx context.Context, path string, manifests *bytes.Buffer) (*bytes.Buffer, error) {
	ctx, cancel := limitRendering(ctx)
	defer cancel()
	var output, complaints bytes.Buffer
	command := exec.CommandContext(ctx, path)
	command.Stdin, command.Stdout, command.Stderr = manifests, &output, &complaints
	// A session of its own has no terminal to prompt on, and lets a script's children be killed with it.
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	command.WaitDelay = 5 * time.Second
	if err := command.Run(); err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return nil, fmt.Errorf("error while running command %s. error output:\n%s: %w", path, strings.TrimSpace(complaints.String()), err)
	}
	// Empty output would delete everything in the release.
	if len(bytes.TrimSpace(output.Bytes())) == 0 {
		return nil, fmt.Errorf("post-renderer %q produced empty output", path)
	}
	return &output, nil
}
