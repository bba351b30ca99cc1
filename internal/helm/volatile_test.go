package helm

import (
	"cmp"
	"strings"
	"testing"
)

func TestEqualIgnoringVolatile(t *testing.T) {
	// In each manifest, RANDOM stands for a value that differs between the stored output and each rendering.
	const (
		a     = "{kind: A, metadata: {name: a}, salt: RANDOM}"
		b     = "\n---\n{kind: B, metadata: {name: b}}"
		hookB = "\n---\n{kind: B, metadata: {name: b, annotations: {helm.sh/hook: test}}}"
	)
	with := func(fields string) string { return "{kind: A, metadata: {name: a}, " + fields + "}" }
	job := func(size string) string { return "{kind: Job, metadata: {name: migrate-RANDOM}, size: " + size + "}" }
	for _, test := range []struct {
		name, stored, first string
		second              string // the same as first if empty
		want                bool
	}{
		{name: "nothing is volatile", stored: b, first: b, want: true},
		{name: "a random field", stored: a, first: a, want: true},
		{name: "an edit next to a random field", stored: with("salt: RANDOM, size: 1"), first: with("salt: RANDOM, size: 2")},
		{name: "an edit within a random field is missed", stored: with("salt: xRANDOM"), first: with("salt: zRANDOM"), want: true},
		{name: "an added key", stored: a, first: with("salt: RANDOM, more: 1")},
		{name: "a removed key", stored: with("salt: RANDOM, more: 1"), first: a},
		{name: "a random key", stored: with("keyRANDOM: 1"), first: with("keyRANDOM: 1"), want: true},
		{name: "a field whose type varies", stored: with("v: x"), first: with("v: 1"), second: with("v: [1]"), want: true},
		{name: "an added object", stored: a, first: a + b},
		{name: "a removed object", stored: a + b, first: a},
		{name: "a renamed object", stored: a, first: "{kind: A, metadata: {name: b}, salt: RANDOM}"},
		{name: "a conditional object", stored: a + b, first: a, second: a + b, want: true},
		{name: "a hook that shares a name", stored: a + b + hookB, first: hookB + b + "\n---\n" + a, want: true},
		{name: "a random name", stored: job("1"), first: job("1"), want: true},
		{name: "an edit to an object with a random name", stored: job("1"), first: job("2")},
		{name: "empty annotations", stored: "{kind: B, metadata: {name: b, annotations: {}}}", first: b, want: true},
		{name: "a random item", stored: with("l: [RANDOM, 1]"), first: with("l: [RANDOM, 1]"), want: true},
		{name: "an edit next to a random item", stored: with("l: [RANDOM, 1]"), first: with("l: [RANDOM, 2]")},
		{name: "an added item", stored: with("l: [RANDOM]"), first: with("l: [RANDOM, 1]")},
		{name: "a list whose length varies", stored: with("l: [3]"), first: with("l: []"), second: with("l: [1, 2]"), want: true},
		{name: "a random line", stored: with(`f: "RANDOM\nsize=1"`), first: with(`f: "RANDOM\nsize=1"`), want: true},
		{name: "an edit next to a random line", stored: with(`f: "RANDOM\nsize=1"`), first: with(`f: "RANDOM\nsize=2"`)},
		{name: "a longer certificate", stored: with(`f: "-----BEGIN\nRANDOM\nA"`), first: with(`f: "-----BEGIN\nRANDOM"`), want: true},
	} {
		t.Run(test.name, func(t *testing.T) {
			parse := func(manifest, random string) []Object {
				return mustParse(t, strings.ReplaceAll(manifest, "RANDOM", random))
			}
			got := equalIgnoringVolatile(parse(test.stored, "one"), parse(test.first, "two"), parse(cmp.Or(test.second, test.first), "six"))
			if got != test.want {
				t.Errorf("got %t, want %t", got, test.want)
			}
		})
	}
}
