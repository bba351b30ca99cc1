package configmap

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"
)

func TestReadEnvFileEncodings(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		want := rapid.MapOf(rapid.StringMatching(`[A-Za-z_][\w.-]{0,8}`), rapid.StringMatching(`[ -~é😀]{0,12}`)).Draw(r, "values")
		end := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(r, "line end")
		lines := []string{rapid.SampledFrom([]string{"", "\uFEFF"}).Draw(r, "mark") + "# note", ""}
		for key, value := range want {
			lines = append(lines, key+"="+value)
		}
		text := []byte(strings.Join(lines, end))
		if rapid.Bool().Draw(r, "UTF-16") {
			order := unicode.Endianness(rapid.Bool().Draw(r, "byte order"))
			text, _ = unicode.UTF16(order, unicode.UseBOM).NewEncoder().Bytes(bytes.TrimPrefix(text, []byte("\uFEFF")))
		}
		got, _, err := Sources{EnvFiles: []string{"x"}, Decrypted: func(string) ([]byte, bool) { return text, true }}.Read(t.Context())
		if err != nil || !maps.EqualFunc(got, want, func(a []byte, b string) bool { return string(a) == b }) {
			r.Fatalf("got %q, %v", got, err)
		}
	})
}

func TestAppendFullHashChangesOnlyWithContent(t *testing.T) {
	// "/w==" is the byte 0xff in base64.
	contents := rapid.MapOf(rapid.SampledFrom([]string{"a", "b"}), rapid.SampledFrom([][]byte{{}, {0xff}, {0xfe}, []byte("/w==")}))
	rapid.Check(t, func(r *rapid.T) {
		kind := rapid.SampledFrom([]string{"ConfigMap", "Secret"}).Draw(r, "kind")
		name := func(values Values) string {
			object := &unstructured.Unstructured{Object: map[string]any{"kind": kind}}
			object.SetName("app")
			values.Fill(object)
			if err := AppendFullHash(object); err != nil {
				r.Fatal(err)
			}
			return object.GetName()
		}
		one := contents.Draw(r, "one")
		other := contents.Draw(r, "other")
		if (name(one) == name(other)) != maps.EqualFunc(one, other, bytes.Equal) {
			r.Fatalf("the names are %s and %s", name(one), name(other))
		}
	})
}

func TestReadErrorsQuoteNoValue(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"good": "A=dummy", "spaced": "A=1\nexport dummy", "latin": "A=dummy\xe9",
		"my file": "dummy", "vaulted": "$ANSIBLE_VAULT;1.1", "huge": "",
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Truncate("huge", 1<<30); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Mkfifo("pipe", 0o600); err != nil {
		t.Fatal(err)
	}
	for want, sources := range map[string]Sources{
		"line 2 of spaced must be NAME=VALUE": {EnvFiles: []string{"spaced"}},
		"line 1 is not valid UTF-8":           {EnvFiles: []string{"latin"}},
		"larger than 4 MiB":                   {EnvFiles: []string{"huge"}},
		"both line 1 of good and literals":    {EnvFiles: []string{"good"}, Literals: map[string]string{"A": "dummy"}},
		"past 1 MiB":                          {Files: []File{{Path: "huge"}}},
		"not a valid key":                     {Files: []File{{Path: "my file"}}},
		"not a regular file":                  {Files: []File{{Path: "pipe"}}},
		"is vaulted":                          {Files: []File{{Path: "vaulted"}}},
		"is a directory":                      {Files: []File{{Key: "a", Path: "."}}},
		"is not a directory":                  {Directory: "pipe"},
		"Could not find":                      {Directory: filepath.Join("no", "such")},
	} {
		sources.Decrypted = func(string) ([]byte, bool) { return nil, false }
		_, _, err := sources.Read(t.Context())
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "dummy") {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func FuzzReadEnvFile(f *testing.F) {
	for _, seed := range []string{
		"A=1\r\n# note\n B = 2", "A=1\rB=2\r", "\xFF\xFEA\x00=\x00", "A==\nA=", "export A=1", "A=1\r\r\nB=2\r\r\n",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		values, _, _ := Sources{EnvFiles: []string{"x"}, Decrypted: func(string) ([]byte, bool) { return text, true }}.Read(t.Context())
		for key, value := range values {
			if string(value) != os.Getenv(key) && (bytes.Contains(value, []byte("\n")) || bytes.HasSuffix(value, []byte("\r"))) {
				t.Errorf("%q gave %s the value %q", text, key, value)
			}
		}
	})
}

func TestKeptAsWritten(t *testing.T) {
	for value, want := range map[string]string{"a ": "white space", `"a"`: "quotes", "a # note": "#", "a#b 'c'": "", `"`: "", "": ""} {
		if got := keptAsWritten(value); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%q gave %q, want %q", value, got, want)
		}
	}
}
