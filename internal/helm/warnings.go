package helm

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"kubeplay/internal/base/notice"
)

// warningHandler is a slog.Handler that turns the SDK's warnings and errors into warnings of the task.
type warningHandler struct {
	task    context.Context
	skipped *skippedDeletes
}

func (w warningHandler) Enabled(_ context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn
}
func (w warningHandler) WithAttrs([]slog.Attr) slog.Handler { return w }
func (w warningHandler) WithGroup(string) slog.Handler      { return w }

// Handle adds the record to the warnings, or to skipped if it is about an object that an uninstall could not read.
func (w warningHandler) Handle(_ context.Context, record slog.Record) error {
	if record.Message == "upgrade failed" { // The task fails with the same error.
		return nil
	}
	text := record.Message
	record.Attrs(func(attribute slog.Attr) bool {
		text += fmt.Sprint(" ", attribute)
		return true
	})
	if strings.Contains(record.Message, "ownership could not be verified") {
		w.skipped.causes = append(w.skipped.causes, errors.New(text))
		return nil
	}
	notice.Warn(w.task, "Helm: %s", text)
	return nil
}

// skippedDeletes collects the objects that an uninstall left because it could not read them. The SDK only logs those.
type skippedDeletes struct{ causes []error }

// err returns an error that lists the skipped objects, or nil if there are none.
func (s *skippedDeletes) err() error {
	if len(s.causes) == 0 {
		return nil
	}
	return fmt.Errorf("the release is not fully uninstalled; fix the cause, and run the task again: %w", joinErrors(s.causes))
}
