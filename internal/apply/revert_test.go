package apply

import (
	"reflect"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"kubeplay/tests/rig/testvalue"
)

func TestRevert(t *testing.T) {
	const byPort = `{"f:l": {"k:{\"port\":1,\"protocol\":\"TCP\"}": {}}}`
	const byValue = `{"f:l": {"v:\"a\"": {}}}`
	for name, c := range map[string]struct{ before, after, live, fields, want, overwritten string }{
		"nobody else has written": {before: "{a: 1, b: 1}", after: "{a: 2, c: 2}", live: "{a: 2, c: 2}", want: "{a: 1, b: 1}"},
		"another field changed":   {before: "{a: 1, b: 1}", after: "{a: 2, b: 1}", live: "{a: 2, b: 3}", want: "{a: 1, b: 3}"},
		"the same field changed": {
			before: "{a: 1, b: 1}", after: "{a: 2, b: 2}", live: "{a: 3, b: 2}", want: "{a: 3, b: 1}", overwritten: "a",
		},
		"the field was removed":  {before: "{a: 1}", after: "{a: 2}", live: "{}", want: "{}", overwritten: "a"},
		"a key in a new mapping": {before: "{}", after: "{m: {a: 1}}", live: "{m: {a: 1, b: 1}}", want: "{m: {b: 1}}"},
		"a mapping made again":   {before: "{m: {a: 1}}", after: "{}", live: "{m: {b: 1}}", want: "{m: {a: 1, b: 1}}"},
		"a list with no keys":    {before: "{l: [a]}", after: "{l: [b]}", live: "{l: [b, c]}", want: "{l: [b, c]}", overwritten: "l"},
		"a set":                  {before: "{l: [a]}", after: "{l: [b]}", live: "{l: [b, c]}", fields: byValue, want: "{l: [a, c]}"},
		"two keys": {
			before: "{l: [{port: 1, protocol: TCP, to: 1}]}",
			after:  "{l: [{port: 1, protocol: TCP, to: 2}]}",
			live:   "{l: [{port: 1, protocol: UDP}, {port: 1, protocol: TCP, to: 2}]}",
			fields: byPort,
			want:   "{l: [{port: 1, protocol: UDP}, {port: 1, protocol: TCP, to: 1}]}",
		},
		"the old order, with another's item": {
			before: "{l: [{name: a}, {name: b}, {name: c}]}",
			after:  "{l: [{name: c}, {name: a}]}",
			live:   "{l: [{name: x}, {name: c}, {name: a}]}",
			want:   "{l: [{name: a}, {name: b}, {name: x}, {name: c}]}",
		},
		"a new item that was edited": {before: "{}", after: "{l: [{name: a}]}", live: "{l: [{name: a, b: 1}]}", want: "{}"},
		"duplicate keys": {
			before: "{l: [{name: a, v: 1}, {name: a, v: 2}]}",
			after:  "{l: [{name: a, v: 3}, {name: a, v: 4}]}",
			live:   "{l: [{name: a, v: 5}, {name: a, v: 4}]}",
			want:   "{l: [{name: a, v: 5}, {name: a, v: 2}]}", overwritten: "l[name=a].v",
		},
	} {
		t.Run(name, func(t *testing.T) {
			parse := func(text string) any { return testvalue.Documents(t, "field: "+text)[0].(map[string]any)["field"] }
			fields := fieldpath.NewSet()
			if err := fields.FromJSON(strings.NewReader(c.fields)); c.fields != "" && err != nil {
				t.Fatal(err)
			}
			r := &reverter{}
			got := testvalue.JSON(t, r.revert("", versions{parse(c.before), parse(c.after), parse(c.live)}, fields))
			if want := testvalue.JSON(t, parse(c.want)); got != want || strings.Join(r.overwritten, " ") != c.overwritten {
				t.Errorf("got %s and %q, want %s and %q", got, r.overwritten, want, c.overwritten)
			}
		})
	}
}

func TestRevertKeepsOthersFieldsAndSettles(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before := testvalue.Mappings(3).Draw(t, "before")
		after := testvalue.Mappings(3).Draw(t, "after")
		live := testvalue.Mappings(3).Draw(t, "live")
		live["someone else's"] = "value"
		original := runtime.DeepCopyJSON(live)
		revert := func(live any) any { return (&reverter{}).revert("", versions{before, after, live}, fieldpath.NewSet()) }

		once := revert(live)
		if !reflect.DeepEqual(live, original) || once.(map[string]any)["someone else's"] != "value" {
			t.Fatalf("the live object was modified, or lost a field: %v", once)
		}
		if twice := revert(once); !reflect.DeepEqual(twice, once) {
			t.Fatalf("a second revert turns %v into %v", once, twice)
		}
	})
}

// parseOwners reads managedFields from text such as "web:a,b scaler:c", in which each field is a top-level one.
func parseOwners(text string) (entries []metav1.ManagedFieldsEntry) {
	for word := range strings.FieldsSeq(text) {
		manager, names, _ := strings.Cut(word, ":")
		fields := fieldpath.NewSet()
		for name := range strings.SplitSeq(names, ",") {
			fields.Insert(fieldpath.MakePathOrDie(name))
		}
		entry := metav1.ManagedFieldsEntry{Operation: metav1.ManagedFieldsOperationApply}
		entry.Manager, entry.Subresource, _ = strings.Cut(manager, "/")
		entries = append(entries, withFields(entry, fields))
	}
	return entries
}

func TestRevertOwners(t *testing.T) {
	for name, c := range map[string]struct{ before, after, live, want string }{
		"gained and lost":          {before: "web:a,b", after: "web:a,c", live: "web:a,c", want: "web:a,b"},
		"a new manager":            {before: "old:a", after: "web:a", live: "web:a", want: "old:a"},
		"no owners before":         {after: "web:a", live: "web:a"},
		"a field taken since":      {before: "web:a,b", after: "web:a,b", live: "web:a scaler:b", want: "web:a scaler:b"},
		"a lost field taken since": {before: "web:a,b", after: "web:a", live: "web:a scaler:b", want: "web:a scaler:b"},
		"a shared field":           {before: "web:a,b other:b", after: "web:a other:b", live: "web:a other:b", want: "web:a,b other:b"},
		"a status written at once": {before: "web:a", after: "web:b c/status:s", live: "web:b c/status:s", want: "web:a c/status:s"},
	} {
		got := revertOwners(parseOwners(c.before), parseOwners(c.after), parseOwners(c.live))
		if want := parseOwners(c.want); !sameOwners(got, want) || len(got) != len(want) {
			t.Errorf("%s: got %v, want %s", name, got, c.want)
		}
	}
}
