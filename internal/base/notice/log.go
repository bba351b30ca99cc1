package notice

import (
	"slices"
	"sync"
	"sync/atomic"
)

// Log is a Sink that keeps each distinct warning, in order.
type Log struct {
	// OnProgress, if set, receives each progress line.
	OnProgress func(line string)
	// OnPrompt, if set, receives each line of a prompt.
	OnPrompt func(line string)
	// OnTrace, if set, receives each line of the trace.
	OnTrace func(line string)

	container atomic.Pointer[string]
	mu        sync.Mutex
	warnings  []string
	// leading is how many of the warnings came through WarnFirst.
	leading int
	seen    map[string]bool
}

// Warn keeps the message unless it is already there.
func (l *Log) Warn(message string) { l.keep(message, false) }

func (l *Log) keep(message string, leading bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.seen == nil {
		l.seen = map[string]bool{}
	}
	switch {
	case l.seen[message]:
	case leading:
		l.warnings = slices.Insert(l.warnings, l.leading, message)
		l.leading++
	default:
		l.warnings = append(l.warnings, message)
	}
	l.seen[message] = true
}

// Progress hands the line to OnProgress.
func (l *Log) Progress(line string) {
	if l.OnProgress != nil {
		l.OnProgress(line)
	}
}

// Warnings returns what was kept so far.
func (l *Log) Warnings() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.warnings)
}

// ContainerLog returns what the function of that name was given, or nil.
func (l *Log) ContainerLog() *string { return l.container.Load() }
