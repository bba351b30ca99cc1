package pod

import (
	"bytes"
	"io"
	"sync/atomic"
)

// endMarker passes a command's output on, without the marker that a shell printed when the command ended.
type endMarker struct {
	to     io.Writer
	marker []byte
	// held is the end of the output so far, if the marker may start with it.
	held []byte
	seen atomic.Bool
}

func (m *endMarker) Write(data []byte) (int, error) {
	if m.seen.Load() {
		return m.to.Write(data)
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
		return len(data), m.flush()
	}
	return len(data), nil
}

// flush passes on what was held back.
func (m *endMarker) flush() error {
	if len(m.held) == 0 {
		return nil
	}
	_, err := m.to.Write(m.held)
	m.held = nil
	return err
}

// untilMarker is an input that ends once its command has.
type untilMarker struct {
	input io.Reader
	end   *endMarker
}

func (u untilMarker) Read(buffer []byte) (int, error) {
	if u.end.seen.Load() {
		return 0, io.EOF
	}
	return u.input.Read(buffer)
}
