package main

import "testing"

func TestCheckRecap(t *testing.T) {
	const recap = "host : ok=3    changed=1    unreachable=0\n"
	for name, c := range map[string]struct {
		playbook playbook
		output   string
		valid    bool
	}{
		"as expected":    {playbook{ok: 3, changed: 1}, recap, true},
		"another count":  {playbook{ok: 3, changed: 0}, recap, false},
		"every fork":     {playbook{ok: 3, changed: 1, forks: 2}, recap + recap, true},
		"a missing fork": {playbook{ok: 3, changed: 1, forks: 2}, recap, false},
		"no task":        {playbook{}, "", true},
	} {
		if err := c.playbook.checkRecap(c.output); (err == nil) != c.valid {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
