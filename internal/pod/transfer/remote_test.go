package transfer

import (
	"errors"
	"reflect"
	"testing"
)

func TestParseStat(t *testing.T) {
	const output = "m0022\n\x00ttar\x00d\x00n\x00lelsewhere\n\x00funreadable\x00s755 4096\n777 9\n600 3\n\x00"
	var r remote
	got, err := r.parseStat(output, 4)
	must(t, err)
	want := []Entry{
		{Kind: Directory, Mode: 0o755, Size: 4096},
		{Kind: Absent, Mode: Unknown, Size: Unknown},
		{Kind: Link, Mode: 0o777, Size: 9, Target: "elsewhere"},
		{Kind: File, Mode: 0o600, Size: 3, unreadable: true},
	}
	if !reflect.DeepEqual(got, want) || r.umask != 0o022 || !r.tools["tar"] || r.tools["mv"] {
		t.Errorf("got %+v, the umask %s and the tools %v", got, r.umask, r.tools)
	}
}

func TestParseStatRejectsTruncatedOutput(t *testing.T) {
	for name, output := range map[string]string{
		"empty":            "",
		"a record missing": "m0022\n\x00d\x00",
		"inside a record":  "m0022\n\x00d\x00f",
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := new(remote).parseStat(output, 2); !errors.Is(err, errTruncatedResponse) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestStripProcRoot(t *testing.T) {
	r := remote{process: "/proc/7"}
	changes, err := r.stripProcRoot([]Change{{Path: "/proc/7/root/etc/a"}}, errors.New("can't enter /proc/7/root/etc"))
	if changes[0].Path != "/etc/a" || err.Error() != "can't enter /etc" {
		t.Errorf("got %q, %v", changes[0].Path, err)
	}
}
