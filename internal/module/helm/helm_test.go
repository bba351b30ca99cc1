package helm

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/task"
)

func TestDropIgnoredTimeout(t *testing.T) {
	for name, c := range map[string]struct {
		options  helmOptions
		wantKept bool
	}{
		"a short timeout in an install":         {options: helmOptions{Timeout: "10s"}, wantKept: true},
		"a short timeout in an uninstall":       {options: helmOptions{State: "absent", Timeout: "10s"}},
		"a long timeout in an uninstall":        {options: helmOptions{State: "absent", Timeout: "10m"}, wantKept: true},
		"a malformed wait_timeout without wait": {options: helmOptions{WaitTimeout: "600"}},
		"a short wait_timeout with wait": {
			options:  helmOptions{WaitTimeout: "10s", writeOptions: writeOptions{Wait: true}},
			wantKept: true,
		},
		"with recover_pending": {options: helmOptions{WaitTimeout: "10s", RecoverPending: true}, wantKept: true},
	} {
		var log notice.Log
		c.options.dropIgnoredTimeout(notice.With(t.Context(), &log))
		kept := c.options.Timeout != "" || c.options.WaitTimeout != ""
		warned := len(log.Warnings()) > 0
		if kept != c.wantKept || warned == kept {
			t.Errorf("%s: kept is %v, and warned is %v", name, kept, warned)
		}
	}
}

func TestParseTimeout(t *testing.T) {
	// Zero stands for an error.
	for text, want := range map[string]time.Duration{"": defaultTimeout, "90s": 90 * time.Second, "90": 0, "0s": 0, "-1m": 0} {
		if got, err := parseTimeout(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestApplyReuseDefault(t *testing.T) {
	type flags struct{ reset, reuse, resetThenReuse bool }
	for name, c := range map[string]struct {
		args map[string]any
		want flags
	}{
		"reset_values by default": {want: flags{resetThenReuse: true}},
		"reset_values given":      {args: map[string]any{"reset_values": true}, want: flags{reset: true, reuse: true}},
	} {
		o := helmOptions{ResetValues: true, ReuseValues: true}
		o.applyReuseDefault(&task.Task{Request: task.Request{Args: c.args}})
		if got := (flags{o.ResetValues, o.ReuseValues, o.ResetThenReuseValues}); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestMaxHistory(t *testing.T) {
	for name, c := range map[string]struct {
		option   *int64
		variable string
		want     int
	}{
		"the default":             {want: 10},
		"the variable":            {variable: "3", want: 3},
		"zero in the option wins": {option: new(int64(0)), variable: "3", want: 0},
	} {
		t.Setenv("HELM_MAX_HISTORY", c.variable)
		o := helmOptions{HistoryMax: c.option}
		if got := o.maxHistory(); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestCheckBinaryPathMissing(t *testing.T) {
	result, err := binaryOptions{BinaryPath: filepath.Join(t.TempDir(), "helm")}.checkBinaryPath(t.Context())
	if err == nil || !strings.Contains(err.Error(), "[Errno 2]") || result["rc"] != 2 {
		t.Errorf("got %v, %v", result, err)
	}
}
