package pod

import (
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kubeplay/internal/pod/transfer"
)

func TestParseMode(t *testing.T) {
	for name, c := range map[string]struct {
		value     any
		want      *transfer.Mode
		wantError string
	}{
		"not set":                          {},
		"text":                             {value: "644", want: new(transfer.Mode(0o644))},
		"text with setuid":                 {value: "4755", want: new(transfer.Mode(0o4755))},
		"a number that YAML read as octal": {value: int64(0o644), want: new(transfer.Mode(0o644))},
		"a decimal number":                 {value: int64(644), wantError: "octal digits in quotes"},
		"symbolic":                         {value: "u+x", wantError: "octal digits in quotes"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := parseMode(c.value)
			checkError(t, err, c.wantError)
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestDescribeCopyLimitsPaths(t *testing.T) {
	file := transfer.Entry{Kind: transfer.File, Size: 12, Mode: 0o644}
	var changes []transfer.Change
	for i := range 203 {
		changes = append(changes, transfer.Change{Path: strconv.Itoa(i), Before: file, After: file, Rewritten: true})
	}
	before, after := describeCopy(changes)
	got := []any{len(before), before["0"], after["0"], after["..."]}
	want := []any{200, "file, 12 bytes, mode 0644", "file, 12 bytes, mode 0644, new content", "and 3 more"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
