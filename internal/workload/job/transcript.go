package job

import (
	"bytes"
	"slices"
	"time"
)

const (
	// overlap is how far a resumed stream goes back. The server takes whole seconds, and the timestamps of
	// stdout and stderr are not quite in order.
	overlap = time.Second
	// partSize divides the size of the parts in which a runtime stores a long line.
	partSize = 4 << 10
	// stampSize is the length of a timestamp in UTC, with the space after it.
	stampSize = len("2006-01-02T15:04:05.000000000Z ")
)

// transcript joins the streams of one container's log, which overlap, so that it has each line once.
// The lines come with the timestamps that the node puts before them.
type transcript struct {
	// limit is the most bytes to keep. Past it, the oldest are dropped.
	limit int
	// truncated is set once some have been dropped.
	truncated bool

	text bytes.Buffer
	// unfinished is a last line with no newline, which the next stream may complete.
	unfinished []byte
	// unstamped is the last stream's text, for a node that writes no timestamps.
	// If other lines have timestamps, this is the node's own error message, and is ignored.
	unstamped bytes.Buffer

	// latest is the newest timestamp of a complete line.
	latest time.Time
	// recent holds the timestamps of the lines that a resumed stream would repeat.
	recent []int64
	// expected counts those that the current stream has not repeated yet.
	expected map[int64]int
	// overlapped reports whether the current stream has repeated a line.
	overlapped bool
}

// resume prepares for a new stream, which starts at resumeTime.
func (t *transcript) resume() {
	t.unstamped.Reset()
	t.overlapped = false
	t.expected = make(map[int64]int, len(t.recent))
	for _, stamp := range t.recent {
		t.expected[stamp]++
	}
}

// resumeTime returns the time from which a new stream misses no line, or zero if there was no line yet.
func (t *transcript) resumeTime() time.Time {
	if t.latest.IsZero() {
		return time.Time{}
	}
	return t.latest.Truncate(time.Second).Add(-overlap)
}

// add takes one line of the current stream. Only the stream's last may lack its newline.
func (t *transcript) add(line []byte) {
	stamp, text, stamped := cutStamp(line)
	switch {
	case !stamped:
		t.appendLimited(&t.unstamped, line)
	case t.expected[stamp.UnixNano()] > 0:
		t.expected[stamp.UnixNano()]--
		t.overlapped = true
	case !bytes.HasSuffix(text, []byte("\n")):
		t.unfinished = withoutInnerStamps(text, stamp)
	default:
		t.unfinished = nil
		t.appendLimited(&t.text, withoutInnerStamps(text, stamp))
		t.recordStamp(stamp)
	}
}

// appendLimited appends text to buffer, and drops the oldest bytes that exceed the limit.
func (t *transcript) appendLimited(buffer *bytes.Buffer, text []byte) {
	if excess := buffer.Len() + len(text) - t.limit; excess > 0 {
		t.truncated = true
		buffer.Next(excess)
	}
	buffer.Write(text[max(0, len(text)-t.limit):])
}

// recordStamp notes a line's timestamp, and forgets those that are too old for a resumed stream to repeat.
func (t *transcript) recordStamp(stamp time.Time) {
	t.recent = append(t.recent, stamp.UnixNano())
	isNewSecond := stamp.Unix() > t.latest.Unix()
	if stamp.After(t.latest) {
		t.latest = stamp
	}
	if isNewSecond {
		oldest := t.resumeTime().UnixNano()
		t.recent = slices.DeleteFunc(t.recent, func(other int64) bool { return other < oldest })
	}
}

// log returns the lines without their timestamps.
func (t *transcript) log() []byte {
	if t.latest.IsZero() && t.unfinished == nil {
		return t.unstamped.Bytes()
	}
	return append(t.text.Bytes(), t.unfinished...)
}

// cutStamp splits a line into its leading timestamp and the rest. stamped is false if it has no timestamp.
func cutStamp(line []byte) (stamp time.Time, text []byte, stamped bool) {
	prefix, text, found := bytes.Cut(line, []byte(" "))
	stamped = found && stamp.UnmarshalText(prefix) == nil
	return stamp, text, stamped
}

// withoutInnerStamps returns a copy of a line, less the timestamp that a node before Kubernetes 1.26 puts before each part.
// See https://github.com/kubernetes/kubernetes/issues/77603.
// A time that the container wrote itself is earlier than that of its line, and stays.
func withoutInnerStamps(text []byte, lineStamp time.Time) []byte {
	var clean []byte
	for len(text) >= partSize+stampSize {
		clean = append(clean, text[:partSize]...)
		text = text[partSize:]
		stamp, rest, stamped := cutStamp(text[:stampSize])
		if stamped && len(rest) == 0 && !stamp.Before(lineStamp) {
			text = text[stampSize:]
		}
	}
	return append(clean, text...)
}
