package host

import (
	"io"
	"testing"
)

func TestPromptHandler(t *testing.T) {
	for name, c := range map[string]struct {
		password, sent string
		output         []string
	}{
		"no prompt":         {"secret", "input", []string{"DONE\n"}},
		"a prompt in parts": {"secret", "secret\ninput", []string{"Pass", "word: ", "\nDO", "NE\n"}},
		"a wrong password":  {"secret", "secret\n", []string{"Password:", "Sorry.\nPassword:"}},
		"no password":       {"", "", []string{"Password:"}},
		"a failed method":   {"secret", "", []string{"su: must be suid\nDONE-ENDED\n"}},
		"a prompt later":    {"secret", "input", []string{"DONE\n", "Password:"}},
	} {
		become := Become{Method: "su", Success: "DONE", Prompts: []string{"password"}, Password: []byte(c.password)}
		handler := &promptHandler{Become: become, input: []byte("input"), replies: make(chan []byte, 2)}
		for _, part := range c.output {
			_, _ = outputWriter{handler, &handler.stdout}.Write([]byte(part))
		}
		if !handler.stdinClosed {
			t.Fatalf("%s: the command's input was left open", name)
		}
		if sent, _ := io.ReadAll(handler); string(sent) != c.sent {
			t.Errorf("%s: sent %q, want %q", name, sent, c.sent)
		}
	}
}
