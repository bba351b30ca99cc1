package kubeconfig

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"kubeplay/internal/base/file"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fileWith(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func addUser(path, name string) Update {
	return Update{Source: path, Dest: path, Edit: Edit{Entries: map[string][]map[string]any{"users": {{"name": name}}}}}
}

func TestUpdateRejectsInvalidFileWithoutQuotingIt(t *testing.T) {
	for _, text := range []string{
		"a: [hunter2", "a: *hunter2", "a: !!int hunter2", "hunter2", "a: 1\n---\nb: hunter2", "hunter2: 1\nhunter2: 2", "kind: hunter2",
		"users: hunter2", "users: [hunter2]", "a: hunter2\xff", "users: [{name: a, user: {token: hunter2}}, {name: a}]",
	} {
		path := fileWith(t, text)
		_, err := addUser(path, "new").Run(t.Context())
		data, _, _ := file.ReadForRewrite(path)
		if err == nil || !strings.Contains(err.Error(), "left alone") || strings.Contains(err.Error(), "hunter2") || string(data) != text {
			t.Errorf("%q became %q, with the error %v", text, data, err)
		}
	}
}

func TestUpdateIgnoresEncodingDifferences(t *testing.T) {
	const clean = "users:\n- name: a\n"
	utf16 := "\xFF\xFE" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00"
	for _, text := range []string{clean, "\uFEFF" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), utf16} {
		path := fileWith(t, text)
		outcome, err := addUser(path, "a").Run(t.Context())
		if data, _, _ := file.ReadForRewrite(path); err != nil || outcome.Changed || string(data) != text {
			t.Errorf("%q became %q: %+v, %v", text, data, outcome, err)
		}
	}
}

func TestUpdateConcurrentWritersWithSymlink(t *testing.T) {
	directory := t.TempDir()
	paths := []string{filepath.Join(directory, "link"), filepath.Join(directory, "new", "config")}
	must(t, os.Symlink("new/config", paths[0]))
	var writers sync.WaitGroup
	for i := range 10 {
		writers.Go(func() {
			if _, err := addUser(paths[i%2], strconv.Itoa(i)).Run(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	config, _, err := load(paths[1])
	must(t, err)
	_, err = os.Readlink(paths[0])
	must(t, err)
	if left, _ := os.ReadDir(filepath.Dir(paths[1])); len(config.Entries("users")) != 10 || len(left) != 1 {
		t.Errorf("got %v in %v", config, left)
	}
}

func TestUpdateReportsStaleLock(t *testing.T) {
	path := fileWith(t, "")
	must(t, os.WriteFile(path+".lock", nil, 0o600))
	must(t, os.Chtimes(path+".lock", time.Time{}, time.Now().Add(-time.Hour)))
	if _, err := addUser(path, "a").Run(t.Context()); err == nil || !strings.Contains(err.Error(), "remove "+path+".lock") {
		t.Errorf("got %v", err)
	}
	must(t, os.Remove(path+".lock"))
}

func TestEditFollowsBehaviorsAndIsIdempotent(t *testing.T) { //nolint:gocognit // One property, with its model inline.
	texts := rapid.OneOf(
		rapid.SampledFrom([]string{"yes", "010", "1e3", "~", "2020-01-01", "\n a\n", " a\nb", "a: b"}),
		rapid.StringMatching(`[ -~\n\té]{0,8}`),
	)
	fields := rapid.MapOf(rapid.SampledFrom([]string{"token", "username", "unknown"}), texts.AsAny())
	entries := rapid.SliceOfDistinct(rapid.Custom(func(t *rapid.T) map[string]any {
		return map[string]any{
			"name": rapid.SampledFrom([]string{"a", "b", "no", "1"}).Draw(t, "name"), "user": fields.Draw(t, "user"),
			"behavior": rapid.SampledFrom(behaviors).Draw(t, "behavior"),
		}
	}), func(entry map[string]any) string { return Name(entry) })
	rapid.Check(t, func(t *rapid.T) {
		config, _ := parse([]byte("unknown: [1, 2.5]"))
		order := []string{}
		users := map[string]map[string]any{}
		for range 3 {
			edit := Edit{Entries: map[string][]map[string]any{"users": entries.Draw(t, "users")}}
			for _, entry := range edit.Entries["users"] {
				name := Name(entry)
				behavior := entry["behavior"]
				if behavior == "remove" {
					order = slices.DeleteFunc(order, func(other string) bool { return other == name })
					continue
				}
				switch {
				case !slices.Contains(order, name):
					order = append(order, name)
					users[name] = map[string]any{}
				case behavior == "keep":
					continue
				case behavior == "replace":
					clear(users[name])
				}
				given, _ := entry["user"].(map[string]any)
				for _, key := range []string{"token", "username", "unknown"} {
					if given[key] != nil {
						users[name][key] = given[key]
					}
				}
			}
			want := []any{}
			for _, name := range order {
				want = append(want, map[string]any{"name": name, "user": users[name]})
			}
			edited := edit.apply(config)
			text, err := edited.encode()
			config, _ = parse(text)
			if err != nil || !reflect.DeepEqual(config["users"], want) || !reflect.DeepEqual(config["unknown"], []any{int64(1), 2.5}) {
				t.Fatalf("want %v, got %s, %v", want, text, err)
			}
			if again := edit.apply(config); !reflect.DeepEqual(again, config) {
				t.Fatalf("a second run turns %v into %v", config, again)
			}
		}
	})
}

func FuzzEncodeRoundTrip(f *testing.F) {
	f.Add([]byte("current-context: a\nusers:\n- &a {name: a, user: {token: ' b'}}\nx: [*a, 1.5, on]\n---\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		before, unloadable := Decode(text)
		config, err := parse(text)
		if unloadable != nil || err != nil {
			return
		}
		data, err := config.encode()
		if err != nil {
			return
		}
		after, err := Decode(data)
		if err != nil || after.CurrentContext != before.CurrentContext || !reflect.DeepEqual(after.AuthInfos, before.AuthInfos) {
			t.Errorf("%q became %q: %v", text, data, err)
		}
	})
}
