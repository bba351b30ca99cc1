package testfaults

import (
	"net/http"
	"slices"
	"time"
)

// Trickle returns a writer that spreads the first write of a response over a duration, in twenty even parts.
func Trickle(w http.ResponseWriter, over time.Duration) http.ResponseWriter {
	return &trickle{w, over}
}

type trickle struct {
	http.ResponseWriter
	over time.Duration
}

func (w *trickle) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// Write flushes data in parts. Only the first call pauses between them.
func (w *trickle) Write(data []byte) (int, error) {
	const parts = 20
	defer func() { w.over = 0 }()
	for part := range slices.Chunk(data, len(data)/parts+1) {
		time.Sleep(w.over / parts)
		if _, err := w.ResponseWriter.Write(part); err != nil {
			return 0, err
		}
		_ = http.NewResponseController(w.ResponseWriter).Flush()
	}
	return len(data), nil
}
