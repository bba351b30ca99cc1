package pod

import (
	"bytes"
	"io"
	"sync/atomic"
)

// MarkerWriter passes a command's output on, without the marker that shows the command's end.
type MarkerWriter struct {
	// to gets the output before the marker, and rest what follows it.
	to, rest io.Writer
	marker   []byte
	// held is the end of the output so far, if the marker may start with it.
	held []byte
	seen atomic.Bool
}

// SplitAtMarker returns a writer that passes its data to before until the marker comes, and from then on to after.
func SplitAtMarker(marker string, before, after io.Writer) *MarkerWriter {
	return &MarkerWriter{to: before, rest: after, marker: []byte(marker)}
}

// Write passes data on, except for the marker, and for a suffix that the next write may complete to the marker.
func (m *MarkerWriter) Write(data []byte) (int, error) {
	if m.seen.Load() {
		return m.rest.Write(data)
	}
	text := data
	if len(m.held) > 0 {
		text = append(m.held, data...) //nolint:gocritic // held is replaced below.
	}
	before, after, found := bytes.Cut(text, m.marker)
	m.seen.Store(found)
	if !found {
		start := max(0, len(text)-len(m.marker))
		for !bytes.HasPrefix(m.marker, text[start:]) {
			start++
		}
		before = text[:start]
		after = text[start:]
	}
	m.held = bytes.Clone(after)
	if _, err := m.to.Write(before); err != nil {
		return 0, err
	}
	if found {
		return len(data), m.Flush()
	}
	return len(data), nil
}

// Flush passes on what was held back.
func (m *MarkerWriter) Flush() error {
	if len(m.held) == 0 {
		return nil
	}
	to := m.to
	if m.seen.Load() {
		to = m.rest
	}
	_, err := to.Write(m.held)
	m.held = nil
	return err
}

// untilMarkerReader reads a command's input, and returns io.EOF once the marker shows that the command has ended.
type untilMarkerReader struct {
	input io.Reader
	end   *MarkerWriter
}

func (u untilMarkerReader) Read(buffer []byte) (int, error) {
	if u.end.seen.Load() {
		return 0, io.EOF
	}
	return u.input.Read(buffer)
}
