package helm

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"kubeplay/internal/base/notice"
)

// warnings hands the SDK's log to the task.
type warnings struct {
	task    context.Context
	skipped *skippedDeletes
}

func (w warnings) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }
func (w warnings) WithAttrs([]slog.Attr) slog.Handler               { return w }
func (w warnings) WithGroup(string) slog.Handler                    { return w }

func (w warnings) Handle(_ context.Context, record slog.Record) error {
	if record.Message == "upgrade failed" { // The task's own failure says so.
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

func (s *skippedDeletes) err() error {
	if len(s.causes) == 0 {
		return nil
	}
	return fmt.Errorf("the release is not fully uninstalled; fix the cause, and run the task again: %w", joined(s.causes))
}
