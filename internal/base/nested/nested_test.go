package nested

import (
	"encoding/json"
	"reflect"
	"testing"
)

type object = map[string]any

func TestGetters(t *testing.T) {
	fields := object{"spec": object{"name": "a", "count": int64(2), "on": true, "items": []any{object{"b": "c"}, "d"}}}
	for name, c := range map[string]struct{ got, want any }{
		"Text":                  {Text(fields, "spec", "name"), "a"},
		"Text of a number":      {Text(fields, "spec", "count"), ""},
		"Text below a string":   {Text(fields, "spec", "name", "x"), ""},
		"Text of a nil object":  {Text(nil, "spec"), ""},
		"Number":                {Number(fields, "spec", "count"), int64(2)},
		"Number of a string":    {Number(fields, "spec", "name"), int64(0)},
		"Bool":                  {Bool(fields, "spec", "on"), true},
		"Value that is missing": {Value(fields, "status"), nil},
		"Map of a list":         {Map(fields, "spec", "items"), object(nil)},
		"Maps skips a string":   {Maps(fields, "spec", "items"), []object{{"b": "c"}}},
	} {
		if !reflect.DeepEqual(c.got, c.want) {
			t.Errorf("%s: got %#v, want %#v", name, c.got, c.want)
		}
	}
}

func TestMapCopiesAndMapsDoesNot(t *testing.T) {
	fields := object{"spec": object{}, "items": []any{object{}}}
	Map(fields, "spec")["a"] = "b"
	Maps(fields, "items")[0]["a"] = "b"
	if want := (object{"spec": object{}, "items": []any{object{"a": "b"}}}); !reflect.DeepEqual(fields, want) {
		t.Errorf("got %v, want %v", fields, want)
	}
}

func TestCopyIsDeepAndConvertsInts(t *testing.T) {
	inner := object{"a": 1}
	copied := Copy(object{"items": []any{inner}})
	clear(inner)
	if want := (object{"items": []any{object{"a": int64(1)}}}); !reflect.DeepEqual(copied, want) {
		t.Errorf("got %#v, want %#v", copied, want)
	}
}

func TestFromJSON(t *testing.T) {
	for name, c := range map[string]struct {
		text string
		want any
	}{
		"an integer that a float would round": {"9007199254740993", int64(9007199254740993)},
		"an integer past int64":               {"99999999999999999999", json.Number("99999999999999999999")},
		"a whole float":                       {"1.0", 1.0},
		"an exponent in a list":               {"[1e3]", []any{1000.0}},
	} {
		if got, err := FromJSON([]byte(c.text)); err != nil || !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %#v, %v, want %#v", name, got, err, c.want)
		}
	}
	if got, err := FromJSON([]byte("{")); err == nil {
		t.Errorf("invalid JSON gave %v", got)
	}
}

func TestIsEmpty(t *testing.T) {
	for _, value := range []any{nil, "", []any{}, object{}} {
		if !IsEmpty(value) {
			t.Errorf("%#v is not empty", value)
		}
	}
	for _, value := range []any{" ", false, int64(0), []any{nil}, object{"a": nil}} {
		if IsEmpty(value) {
			t.Errorf("%#v is empty", value)
		}
	}
}

func TestSameJSON(t *testing.T) {
	for name, c := range map[string]struct {
		a, b any
		want bool
	}{
		"number types":            {object{"a": 1}, object{"a": 1.0}, true},
		"list types":              {[]string{"a"}, []any{"a"}, true},
		"a number and a string":   {1, "1", false},
		"null and a missing key":  {object{"a": nil}, object{}, false},
		"a value that is no JSON": {func() {}, func() {}, false},
	} {
		if got := SameJSON(c.a, c.b); got != c.want {
			t.Errorf("%s: got %t, want %t", name, got, c.want)
		}
	}
}
