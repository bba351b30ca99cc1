package configmap

import "testing"

func TestGeneratorKeepsAllButRetiredValue(t *testing.T) {
	for name, c := range map[string]struct {
		rotate bool
		// first and now are the Secret's data before any write, and when this write is sent.
		first, now, want string
	}{
		"no rotation":              {first: "{a: old}", now: "{a: old}", want: "old"},
		"a new key":                {first: "{}", now: "{}", want: "drawn"},
		"a rotation":               {rotate: true, first: "{a: old}", now: "{a: old}", want: "drawn"},
		"an empty value":           {rotate: true, first: "{a: ''}", now: "{a: ''}", want: "drawn"},
		"a key removed meanwhile":  {rotate: true, first: "{a: old}", now: "{}", want: "drawn"},
		"a key added meanwhile":    {rotate: true, first: "{}", now: "{a: theirs}", want: "theirs"},
		"another writer's is kept": {rotate: true, first: "{a: old}", now: "{a: theirs}", want: "theirs"},
	} {
		generator := Generator{Key: "a", Length: 8, Characters: Alphanumerics, Rotate: c.rotate}
		desired := parseObject(t, "data: {a: drawn}")
		generator.Retire(desired, parseObject(t, "data: "+c.first))
		generator.KeepLive(desired, parseObject(t, "data: "+c.now))
		if got := entries(desired, "data")["a"]; got != c.want {
			t.Errorf("%s: got %v, want %s", name, got, c.want)
		}
	}
}

func TestRotationNeverDrawsRetiredValue(t *testing.T) {
	const a, b = "YQ==", "Yg=="
	for range 50 {
		generator := Generator{Key: "bit", Length: 1, Characters: "ab", Rotate: true}
		desired := parseObject(t, "data: {bit: "+a+"}")
		generator.Retire(desired, desired.DeepCopy())
		if got := entries(desired, "data")["bit"]; got != b {
			t.Fatalf("got %v, want %s", got, b)
		}
	}
}
