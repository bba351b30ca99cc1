package transfer

import (
	"reflect"
	"testing"
)

func TestParseTarReport(t *testing.T) {
	for line, want := range map[string]tarReport{
		"tar: ./a: File removed before we read it":                  {vanished: []string{"a"}},
		"tar: ./a/b: Cannot stat: No such file or directory":        {vanished: []string{"a/b"}},
		"tar: ./a: No such file or directory":                       {vanished: []string{"a"}},
		"tar: can't open './a b': No such file or directory":        {vanished: []string{"a b"}},
		"tar: ./lost+found: Cannot open: Permission denied":         {lostAndFound: []string{"lost+found"}},
		"tar: ./disk/lost+found: Permission denied":                 {lostAndFound: []string{"disk/lost+found"}},
		"tar: .: file changed as we read it":                        {changed: []string{"."}},
		`tar: ./caf\303\251\:\\\n: file changed as we read it`:      {changed: []string{"café:\\\n"}},
		"tar: ./db.sock: socket ignored":                            {},
		"tar: Exiting with failure status due to previous errors\n": {},
	} {
		if got := parseTarReport(line); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", line, got, want)
		}
	}
	for _, line := range []string{
		"tar: ./key: Cannot open: Permission denied",
		"tar: ./not-lost+found: Permission denied",
		"tar: can't open './lost+found/#12': Permission denied",
		"tar: can't open './lost+found': Permission denied",
		"tar: ./lost+found: Cannot open: Input/output error",
		"tar: ./a: No such file or directory: Cannot open: Permission denied",
		"tar: ./a: File shrank by 10 bytes; padding with zeros",
		"tar: .: Cannot stat: No such file or directory",
		"tar: short read",
		"sh: 1: cd: can't cd to /data",
	} {
		if got := parseTarReport(line); !reflect.DeepEqual(got, tarReport{failures: []string{line}}) {
			t.Errorf("%s: got %+v, want a failure", line, got)
		}
	}
}
