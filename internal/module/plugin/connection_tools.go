package plugin

import (
	"context"
	"strings"

	"kubeplay/internal/pod/borrow"
	"kubeplay/internal/pod/host"
)

// lender caches, for each container, what its image lacks and which debug container makes up for that.
var lender borrow.Lender

// toolsFor returns the shell and the Python that a step runs with in the session's container.
func (o connectionOptions) toolsFor(ctx context.Context, s host.Session, step borrow.Step) (host.Tools, error) {
	s.Tools = host.OwnTools{}
	image := strings.TrimSpace(o.DebugImage)
	if image == "" {
		return s.Tools, nil
	}
	return lender.ToolsFor(ctx, borrow.Request{Session: s, Step: step, Image: image, Variable: o.debugImageVariable(), DryRun: o.CheckMode})
}

// debugImageVariable returns the name of the variable that sets the debug image for this connection.
func (o connectionOptions) debugImageVariable() string {
	return "ansible_" + o.Spelling + "_debug_image"
}
