package testenv

import (
	"strings"
	"testing"
)

func TestOperatorNext(t *testing.T) {
	for _, c := range []struct {
		name, log string
		want      Reconcile
		wantErr   bool
	}{
		{"success", "localhost   : ok=9 changed=2 unreachable=0 failed=0\n", Reconcile{OK: 9, Changed: 2}, false},
		{"failed task", "localhost   : ok=1 changed=0 unreachable=0 failed=1\n", Reconcile{OK: 1, Failed: 1}, true},
		{"role cannot be parsed", `{"level":"error","logger":"runner"}` + "\n", Reconcile{Failed: 1}, true},
		{"operator exits", "starting\n", Reconcile{}, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			operator := &Operator{reconciled: make(chan Reconcile, 1)}
			operator.read(strings.NewReader(c.log))
			got, err := operator.Next(t.Context())
			if got != c.want || (err != nil) != c.wantErr {
				t.Fatalf("got %+v and the error %v, want %+v", got, err, c.want)
			}
			if err != nil && !strings.Contains(err.Error(), c.log) {
				t.Errorf("the error lacks the log: %v", err)
			}
		})
	}
}
