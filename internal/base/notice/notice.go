// Package notice carries warnings, progress lines and the trace from any package to the task that caused them.
package notice

import (
	"context"
	"fmt"
	"strings"
	"unicode"
)

// Sink receives one task's notices. Its methods may be called from several goroutines at once.
type Sink interface {
	Warn(message string)
	Progress(line string)
}

type sinkKey struct{}

// With returns a context whose notices go to sink.
func With(ctx context.Context, sink Sink) context.Context {
	return context.WithValue(ctx, sinkKey{}, sink)
}

// WithSinkOf returns a copy of ctx whose notices go to the sink of the context task.
func WithSinkOf(ctx, task context.Context) context.Context {
	return context.WithValue(ctx, sinkKey{}, task.Value(sinkKey{}))
}

// Warn adds a warning to the task's result.
func Warn(ctx context.Context, format string, args ...any) {
	if sink, ok := ctx.Value(sinkKey{}).(Sink); ok {
		sink.Warn(fmt.Sprintf(format, args...))
	}
}

// WarnFirst adds a warning ahead of those from Warn. It is for a warning that kubernetes.core gives too, which playbooks
// expect at the start of the list.
func WarnFirst(ctx context.Context, format string, args ...any) {
	if log, ok := ctx.Value(sinkKey{}).(*Log); ok {
		log.addWarning(fmt.Sprintf(format, args...), true)
	}
}

// Warnings returns the task's warnings so far.
func Warnings(ctx context.Context) []string {
	if log, ok := ctx.Value(sinkKey{}).(*Log); ok {
		return log.Warnings()
	}
	return nil
}

// Unknown notes an effect of the task that check mode cannot predict, such as that of a command or a Job.
// A plan lists these notes apart from its changes.
func Unknown(ctx context.Context, format string, args ...any) {
	if log, ok := ctx.Value(sinkKey{}).(*Log); ok {
		log.addUnknown(fmt.Sprintf(format, args...))
	}
}

// Progress shows a line while the task is still running.
func Progress(ctx context.Context, format string, args ...any) {
	if sink, ok := ctx.Value(sinkKey{}).(Sink); ok {
		sink.Progress(fmt.Sprintf(format, args...))
	}
}

// Prompt shows a line that asks the user to log in. Unlike in a progress line, a URL keeps its query,
// so the caller must have masked the credentials in it.
func Prompt(ctx context.Context, line string) {
	if CanPrompt(ctx) {
		ctx.Value(sinkKey{}).(*Log).OnPrompt(line)
	}
}

// CanPrompt reports whether a line given to Prompt would be passed on.
func CanPrompt(ctx context.Context) bool {
	log, _ := ctx.Value(sinkKey{}).(*Log)
	return log != nil && log.OnPrompt != nil
}

// Tracing reports whether anyone reads the task's trace.
func Tracing(ctx context.Context) bool {
	log, _ := ctx.Value(sinkKey{}).(*Log)
	return log != nil && log.OnTrace != nil
}

// Trace adds a line to the task's trace. The line must not contain a request's body or a credential.
func Trace(ctx context.Context, format string, args ...any) {
	if Tracing(ctx) {
		ctx.Value(sinkKey{}).(*Log).OnTrace(fmt.Sprintf(format, args...))
	}
}

// ContainerLog adds the end of a failed container's log to the task's result. Only the first call has an effect.
func ContainerLog(ctx context.Context, text string) {
	if log, ok := ctx.Value(sinkKey{}).(*Log); ok {
		log.containerLog.CompareAndSwap(nil, &text)
	}
}

// Printable replaces control characters with spaces, so that text from a server or a command stays on one line and cannot
// control the terminal.
func Printable(line string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, line)
}

// FormatList returns a line with a heading and the first ten names, to append to a message. It returns "" if there are no
// names.
func FormatList(heading string, names []string) string {
	const shown = 10
	if len(names) == 0 {
		return ""
	}
	if more := len(names) - shown; more > 0 {
		names = append(names[:shown:shown], fmt.Sprintf("and %d more", more))
	}
	return "\n" + heading + ": " + strings.Join(names, ", ")
}
