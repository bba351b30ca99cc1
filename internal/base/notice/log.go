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

	containerLog atomic.Pointer[string]
	mu           sync.Mutex
	warnings     []string
	// leading is how many of the warnings came through WarnFirst.
	leading int
	seen    map[string]bool
	unknown []string
}

// Warn records a warning, unless it is a duplicate.
func (l *Log) Warn(message string) { l.addWarning(message, false) }

// addWarning records a warning, unless it is a duplicate. A leading warning goes before all ordinary ones.
func (l *Log) addWarning(message string, leading bool) {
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

// Progress passes the line to OnProgress, if that is set.
func (l *Log) Progress(line string) {
	if l.OnProgress != nil {
		l.OnProgress(line)
	}
}

// Warnings returns a copy of the warnings so far.
func (l *Log) Warnings() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.warnings)
}

// addUnknown records a note of the package's Unknown function, unless it is a duplicate.
func (l *Log) addUnknown(note string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !slices.Contains(l.unknown, note) {
		l.unknown = append(l.unknown, note)
	}
}

// Unknown returns a copy of the notes that the package's Unknown function recorded.
func (l *Log) Unknown() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.unknown)
}

// ContainerLog returns the text that the package's ContainerLog function recorded, or nil.
func (l *Log) ContainerLog() *string { return l.containerLog.Load() }
