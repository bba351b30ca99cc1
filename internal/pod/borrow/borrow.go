// Package borrow lets a container whose image has no Python, or no shell, run Ansible's modules.
//
// It adds a debug container, and runs that container's programs in the target itself, by their paths under /proc/PID/root.
// They therefore see the target's own files, mounts, user and environment, and need no variable that a child could inherit.
package borrow

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"kubeplay/internal/base/flight"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/pod"
	"kubeplay/internal/pod/debug"
	"kubeplay/internal/pod/host"
)

// startTimeout is how long a debug container may take to start, which includes pulling its image.
const startTimeout = 5 * time.Minute

// Request describes one call of a connection that has a debug image.
type Request struct {
	// Session has the container's own tools.
	Session host.Session
	Step    Step
	Image   string
	// Variable is the name under which the user has set Image, for messages.
	Variable string
	// DryRun forbids adding a debug container. One that is there already is used.
	DryRun bool
}

// Lender chooses the tools for each call, and caches what it learns about each run of a container.
// Its zero value is ready to use, and it is safe for concurrent use.
type Lender struct {
	// contents holds a targetContents, pythons true for a test that has found Python, and loans a loan.
	contents, pythons, loans sync.Map
	flights                  flight.Group[loan]
}

// loan is the outcome of preparing a debug container.
type loan struct {
	// container is the debug container's name.
	container string
	programs  programs
	err       error
}

// ToolsFor returns the tools that the request's step runs with. It borrows only if the container's own will not do.
func (l *Lender) ToolsFor(ctx context.Context, r Request) (host.Tools, error) {
	contents, err := l.contentsOf(ctx, r.Session)
	if err != nil {
		return nil, err
	}
	t := tools{shell: r.Session.Shell, raw: r.Step.raw, target: contents}
	if contents.hasShell && r.Step.raw {
		return t, nil
	}
	if contents.runsAnsiblesScripts() {
		// A borrowed Python gives way to one that a task installs later, so no test is needed once there is a loan.
		if _, borrowed := l.current(r); r.Step.interpreter == "" || !borrowed && l.hasPython(ctx, r.Session, r.Step.interpreter) {
			return t, nil
		}
	}
	t.borrowed, err = l.borrow(ctx, r, contents)
	return t, err
}

// loanKey returns the key of the request's loan.
func (r Request) loanKey() string { return r.Session.InstanceKey() + " " + r.Image }

// current returns the cached loan, and whether it still holds. A success holds until its debug container ends.
// A failure holds only if the container has ended: trying again would add another, and none can be removed.
func (l *Lender) current(r Request) (loan, bool) {
	cached, found := l.loans.Load(r.loanKey())
	if !found || r.Session.Pod == nil {
		return loan{}, false
	}
	known := cached.(loan)
	ended := pod.StatusOf(r.Session.Pod, known.container).State.Terminated != nil
	return known, ended == (known.err != nil)
}

// borrow returns the programs of a running debug container. Calls that race share the work.
func (l *Lender) borrow(ctx context.Context, r Request, contents targetContents) (programs, error) {
	if r.Session.Pod == nil {
		c := r.Session.Container
		return programs{}, fmt.Errorf("%s needs permission to get the pod %s/%s", r.Variable, c.Namespace, c.Pod)
	}
	key := fmt.Sprint(r.loanKey(), r.DryRun, r.Session.Container.Client.UserKey())
	result, err := l.flights.Do(ctx, key, func(ctx context.Context) (loan, error) {
		if known, holds := l.current(r); holds {
			return known, nil
		}
		prepared := r.prepare(ctx, contents)
		if prepared.container != "" && ctx.Err() == nil {
			l.loans.Store(r.loanKey(), prepared)
		}
		return prepared, nil
	})
	if err != nil {
		return programs{}, err
	}
	return result.programs, result.err
}

// prepare finds or adds a debug container whose programs the target can run.
//
// The kernel shows a process's files only to the same user and group, so the container needs those of the target's commands.
// They are not always those of its main process, which may have dropped its privileges. But if the target has no shell to ask,
// and only its image names the user, then the main process is all there is to go by.
func (r Request) prepare(ctx context.Context, contents targetContents) loan {
	user := debug.DeclaredUser(r.Session.Pod, r.Session.Container.Name)
	if contents.user != nil {
		user = *contents.user
	}
	request := debug.Request{
		Target: r.Session.Container, Pod: r.Session.Pod, Image: r.Image, Timeout: startTimeout, DryRun: r.DryRun,
		StartHint: r.Variable + " must be an image that the node can pull, with sh, sleep and Python, such as python:3-slim.",
	}
	prepared, processUser := r.prepareAs(ctx, &request, user)
	if errors.As(prepared.err, &cannotRunError{}) && contents.user == nil && processUser != user {
		prepared, _ = r.prepareAs(ctx, &request, processUser)
	}
	return prepared
}

// prepareAs is prepare for a debug container with this user. It also returns the user of the target's main process.
func (r Request) prepareAs(ctx context.Context, request *debug.Request, user debug.User) (loan, debug.User) {
	container, err := request.EnsureAs(ctx, user)
	prepared := loan{container: container.Name}
	switch {
	case errors.Is(err, debug.ErrNotAdded):
		prepared.err = notice.WithHint(fmt.Errorf("%s needs the tools of %s, but %w", r.Session.Container, r.Variable, err),
			"A debug container can't be removed. To add it anyway, run a ping task with `check_mode: false` first.")
	case err != nil:
		prepared.err = fmt.Errorf("%s cannot be used for %s: %w", r.Variable, r.Session.Container, err)
	default:
		prepared.programs, prepared.err = r.locatePrograms(ctx, container.Container)
	}
	if prepared.err == nil {
		prepared.err = r.tryPython(ctx, prepared.programs)
	}
	return prepared, container.ProcessUser
}
