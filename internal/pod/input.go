package pod

import (
	"context"
	"errors"
	"strings"
)

// safeUnread is how much input a command may leave unread. Past a pipe's capacity,
// containerd may wait for ever to deliver the rest, and never report the command's end.
const safeUnread = 32 << 10

// ExecWithInput is Exec for a command that may not read all of its input. If that is large,
// a shell reads the rest, where the image has one.
func (c Container) ExecWithInput(ctx context.Context, command Command, stdin string) (exitCode int, err error) {
	if len(stdin) > safeUnread {
		wrapped := command
		wrapped.Argv = append([]string{"/bin/sh", "-c", `(exec "$@"); code=$?; cat >/dev/null 2>&1; exit $code`, "sh"}, command.Argv...)
		wrapped.Stdin = strings.NewReader(stdin)
		exitCode, err = c.Exec(ctx, wrapped)
		if _, noShell := errors.AsType[*NoCommandError](err); !noShell {
			return exitCode, err
		}
	}
	if stdin != "" {
		command.Stdin = strings.NewReader(stdin)
	}
	return c.Exec(ctx, command)
}
