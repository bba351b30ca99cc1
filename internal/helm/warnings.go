package helm

import (
	"context"
	"fmt"
	"log/slog"

	"kubeplay/internal/base/notice"
)

// warnings hands the SDK's log to the task.
type warnings struct{ task context.Context }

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
	notice.Warn(w.task, "Helm: %s", text)
	return nil
}
