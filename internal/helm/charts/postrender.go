package charts

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"helm.sh/helm/v4/pkg/cli"
	"helm.sh/helm/v4/pkg/postrenderer"

	"kubeplay/internal/base/child"
	"kubeplay/internal/helm/fetch"
)

const postRenderTimeout = 5 * time.Minute

// PostRenderer returns the post-renderer of that name: an executable, as in Helm 3, or else a plugin, as in Helm 4.
// It returns nil for an empty name.
func PostRenderer(ctx context.Context, nameOrPath string) (postrenderer.PostRenderer, error) {
	if nameOrPath == "" {
		return nil, nil
	}
	path, err := exec.LookPath(nameOrPath)
	if err == nil {
		return postRenderFunc(func(manifests *bytes.Buffer) (*bytes.Buffer, error) {
			return runPostRenderer(ctx, path, manifests)
		}), nil
	}
	plugin, pluginErr := postrenderer.NewPostRendererPlugin(cli.New(), nameOrPath)
	if pluginErr != nil {
		return nil, fmt.Errorf("unable to find binary at %s, or a post-renderer plugin of that name: %w", nameOrPath, err)
	}
	return postRenderFunc(func(manifests *bytes.Buffer) (*bytes.Buffer, error) {
		ctx, cancel := withPostRenderTimeout(ctx)
		defer cancel()
		return fetch.WithContext(ctx, func() (*bytes.Buffer, error) { return plugin.Run(manifests) })
	}), nil
}

// postRenderFunc adapts a function to the SDK's PostRenderer interface.
type postRenderFunc func(manifests *bytes.Buffer) (*bytes.Buffer, error)

func (r postRenderFunc) Run(manifests *bytes.Buffer) (*bytes.Buffer, error) { return r(manifests) }

func withPostRenderTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, postRenderTimeout, fmt.Errorf("the post-renderer did not finish in %s", postRenderTimeout))
}

// runPostRenderer pipes the manifests through the executable at path.
func runPostRenderer(ctx context.Context, path string, manifests *bytes.Buffer) (*bytes.Buffer, error) {
	ctx, cancel := withPostRenderTimeout(ctx)
	defer cancel()
	hasInput := manifests.Len() > 0
	output, err := child.Command{Path: path, Stdin: manifests}.Run(ctx)
	if err == nil && output.Code != 0 {
		err = fmt.Errorf("exit status %d", output.Code)
	}
	if err != nil {
		return nil, fmt.Errorf("error while running command %s. error output:\n%s: %w", path, strings.TrimSpace(output.Stderr), err)
	}
	// Empty output would delete everything in the release.
	if hasInput && strings.TrimSpace(output.Stdout) == "" {
		return nil, fmt.Errorf("post-renderer %q produced empty output", path)
	}
	return bytes.NewBufferString(output.Stdout), nil
}
