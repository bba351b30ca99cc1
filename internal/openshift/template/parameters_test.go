package template

import (
	"maps"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestParseParametersKeepsValuesAsWritten(t *testing.T) {
	got, err := ParseParameters("# note\r\n\r\nexport A = pa$SWORD#1 # note\r\nB='x \\n\n# y' # note\nC=\nD=1\nD=a=b")
	if want := map[string]string{"A": "pa$SWORD#1", "B": "x \\n\n# y", "C": "", "D": "a=b"}; err != nil || !maps.Equal(got, want) {
		t.Errorf("want %q, got %q, %v", want, got, err)
	}
}

func TestParseParametersLineContinuation(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"bare":                   {"A=slow and\\\n  steady\n", "slow and steady"},
		"several lines and CRLF": {"A=a \\ \r\n\tb\\\r\nc # note\r\n", "a  b c"},
		"from the start":         {"A=\\\n  B=1\n", "B=1"},
		"in double quotes":       {"A=\"a\\\n  b\"", "a b"},
		"escaped":                {"A=\"a\\\\\nb\"", "a\\\nb"},
		"in single quotes":       {"A='a\\\nb'", "a\\\nb"},
		"within a line":          {`A=C:\shop`, `C:\shop`},
		"in a comment":           {"A=1\n#A=a \\\n  b\n", "1"},
	} {
		got, err := ParseParameters(c.text)
		if err != nil || !maps.Equal(got, map[string]string{"A": c.want}) {
			t.Errorf("%s: want %q, got %q, %v", name, c.want, got, err)
		}
	}
}

func TestParseParametersErrorDoesNotQuoteLine(t *testing.T) {
	for _, bad := range []string{"hunter2", `B="hunter2`, `B= 'hunter2' x`, "=hunter2"} {
		_, err := ParseParameters("A='1\n2'\n" + bad + "\n")
		if err == nil || !strings.Contains(err.Error(), "line 3") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", bad, err)
		}
	}
}

func TestParseParametersDoubleQuoteRoundTrip(t *testing.T) {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\r", `\r`)
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.MapOf(rapid.StringMatching(`\w{1,4}`), rapid.StringMatching(`[an"'\\#$= \r\né]{0,8}`)).Draw(t, "values")
		var text strings.Builder
		for name, value := range want {
			text.WriteString(name + `="` + quote.Replace(value) + "\"\n")
		}
		if got, err := ParseParameters(text.String()); err != nil || !maps.Equal(got, want) {
			t.Fatalf("want %q, got %q, %v", want, got, err)
		}
	})
}

func FuzzParseParameters(f *testing.F) {
	f.Add("# note\nexport A = b # note\nB='x\ny'\nC=\"\\\"\"\n")
	f.Fuzz(func(t *testing.T, text string) {
		values, err := ParseParameters(text)
		if _, unnamed := values[""]; unnamed || err != nil && !strings.HasPrefix(err.Error(), "line ") {
			t.Errorf("%q gave %q, %v", text, values, err)
		}
	})
}
