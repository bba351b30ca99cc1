package ansible_test

import (
	"encoding/json"
	"flag"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"kubeplay/internal/ansible"
	"kubeplay/internal/redact"
)

var collection = fstest.MapFS{
	"m.py": {Data: []byte(`DOCUMENTATION = r"""
extends_documentation_fragment: [kubeplay.core.shared]
options:
  text: {type: str, aliases: [words]}
  count: {type: int, default: 5}
  flag: {type: bool}
  path: {type: path}
  names: {type: list, elements: str}
  mapping: {type: dict}
  state: {type: str, default: present, choices: [present, absent]}
  nested:
    type: dict
    suboptions:
      status: {type: str, default: "True", choices: ["True", "False"]}
      name: {type: str, required: true}
"""`)},
	"plugins/doc_fragments/shared.py": {Data: []byte(`DOCUMENTATION = r"""{options: {token: {type: str}}}"""`)},
}

type nested struct {
	Status string `option:"status"`
	Name   string `option:"name"`
}

type options struct {
	Text    string         `option:"text"`
	Count   int64          `option:"count"`
	Flag    *bool          `option:"flag"`
	Path    string         `option:"path"`
	Names   []string       `option:"names"`
	Mapping map[string]any `option:"mapping"`
	State   string         `option:"state"`
	Nested  *nested        `option:"nested"`
	Token   string         `option:"token"   env:"TEST_TOKEN" secret:"true"`
}

func bind(t testing.TB, arguments string, mask *redact.Mask) (options, error) {
	t.Helper()
	spec, err := ansible.LoadSpec(collection, "m.py")
	if err != nil {
		t.Fatal(err)
	}
	var value ansible.Value
	if err := json.Unmarshal([]byte(arguments), &value); err != nil {
		return options{}, err
	}
	args, _ := value.Any.(map[string]any)
	var got options
	err = ansible.Binder{Module: "m", Spec: spec, Mask: mask, Rules: ansible.Rules{
		MutuallyExclusive: [][]string{{"text", "count"}},
		RequiredIf:        []ansible.RequiredIf{{Option: "state", Is: "absent", Needs: []string{"text"}}},
	}}.Bind(t.Context(), args, &got)
	return got, err
}

func TestBindCoercesArguments(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	t.Setenv("TEST_TOKEN", "")
	for arguments, change := range map[string]func(*options){
		`{"text": null}`:                  func(*options) {},
		`{"words": 1.0}`:                  func(o *options) { o.Text = "1.0" },
		`{"text": true}`:                  func(o *options) { o.Text = "True" },
		`{"text": 123456789012345678901}`: func(o *options) { o.Text = "123456789012345678901" },
		`{"text": {"a": [1, null]}}`:      func(o *options) { o.Text = "{'a': [1, None]}" },
		`{"count": " 7"}`:                 func(o *options) { o.Count = 7 },
		`{"count": 7.0}`:                  func(o *options) { o.Count = 7 },
		`{"flag": "No"}`:                  func(o *options) { o.Flag = new(false) },
		`{"path": "~/$HOME/${UNSET_}"}`:   func(o *options) { o.Path = "/home/me//home/me/${UNSET_}" },
		`{"names": "a,b"}`:                func(o *options) { o.Names = []string{"a", "b"} },
		`{"names": [1]}`:                  func(o *options) { o.Names = []string{"1"} },
		`{"mapping": "a=1, b='x y'"}`:     func(o *options) { o.Mapping = map[string]any{"a": "1", "b": "x y"} },
		`{"mapping": "{'a': 1}"}`:         func(o *options) { o.Mapping = map[string]any{"a": int64(1)} },
		`{"nested": {"name": "n"}}`:       func(o *options) { o.Nested = &nested{Status: "True", Name: "n"} },
		`{"nested": {"name": "n", "status": "false"}}`: func(o *options) {
			o.Nested = &nested{Status: "False", Name: "n"}
		},
	} {
		want := options{Count: 5, State: "present"}
		change(&want)
		got, err := bind(t, arguments, &redact.Mask{})
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%s: %v\n%s", arguments, err, diff)
		}
	}
}

func TestBindRejectsInvalidArguments(t *testing.T) {
	for arguments, want := range map[string]string{
		`{"txet": 1}`:               "Unsupported parameters for (m) module: txet.",
		`{"nested": {"x": 1}}`:      "module: nested.x.",
		`{"nested": {}}`:            "missing required arguments: name found in nested",
		`{"words": 1, "count": 1}`:  "parameters are mutually exclusive: text|count",
		`{"count": 1.5}`:            "argument 'count' is of type float",
		`{"flag": "maybe"}`:         "use true or false",
		`{"names": [null]}`:         "argument 'names' is of type null",
		`{"mapping": "words"}`:      "use a mapping",
		`{"state": "gone"}`:         "value of state must be one of: present, absent, got: gone",
		`{"state": null}`:           "value of state must be one of",
		`{"state": "absent"}`:       "state is absent but all of the following are missing: text",
		`{"token": {"key": "abc"}}`: "token must be a string, but is a dict",
	} {
		if _, err := bind(t, arguments, &redact.Mask{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: want %q, got %v", arguments, want, err)
		}
	}
}

func TestBindMasksEnvSecretOnlyInMessages(t *testing.T) {
	t.Setenv("TEST_TOKEN", "admin")
	var mask redact.Mask
	got, err := bind(t, `{}`, &mask)
	encoded, _ := mask.Encode(ansible.Result{"name": "cluster-admin"})
	if err != nil || got.Token != "admin" || mask.Message("as admin") != "as ********" || string(encoded) != `{"name":"cluster-admin"}` {
		t.Errorf("got %q, %q, %s, %v", got.Token, mask.Message("as admin"), encoded, err)
	}
}

func TestMaskEncodeHidesSecretInValidJSON(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`["\\<é{:,a-z]{1,6}`).Draw(t, "secret")
		var mask redact.Mask
		mask.HideEverywhere(secret)
		encoded, err := mask.Encode(ansible.Result{"changed": true, "items": []string{"1 " + secret + " 2", secret}})
		var got struct {
			Changed bool
			Items   []string
		}
		if err != nil || json.Unmarshal(encoded, &got) != nil || !got.Changed ||
			!cmp.Equal(got.Items, []string{"1 ******** 2", "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER"}) {
			t.Fatalf("got %s, %v", encoded, err)
		}
	})
}

func TestBindParsesPythonDict(t *testing.T) {
	got, err := bind(t, `{"mapping": "{'a': None, 'b': 'None', 'c': {80: True}, 'd': [2020-01-01, 1]}"}`, &redact.Mask{})
	want := map[string]any{"a": nil, "b": "None", "c": map[string]any{"80": true}, "d": []any{"2020-01-01", int64(1)}}
	if err != nil || !cmp.Equal(got.Mapping, want) {
		t.Errorf("got %#v, %v", got.Mapping, err)
	}
}

func FuzzBindDictFromString(f *testing.F) {
	for _, seed := range []string{"a=b, c='d e'", "{'a': [None, {1: 2.5}]}", "{a: .inf}", "{a: &a [*a]}", "{}: a"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		arguments, _ := json.Marshal(map[string]string{"mapping": text})
		got, err := bind(t, string(arguments), &redact.Mask{})
		if _, unfit := json.Marshal(got.Mapping); err == nil && unfit != nil {
			t.Errorf("%q gave %#v", text, got.Mapping)
		}
	})
}

func FuzzBind(f *testing.F) {
	f.Add(`{"text": [1], "mapping": "a=b", "names": 3, "nested": "{name: x}", "path": "~nobody/$"}`)
	f.Fuzz(func(t *testing.T, arguments string) {
		if got, err := bind(t, arguments, &redact.Mask{}); err == nil && got.State != "present" && got.State != "absent" {
			t.Errorf("state %q got past its choices", got.State)
		}
	})
}
