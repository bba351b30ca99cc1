package testhost

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
)

func TestAwaitListening(t *testing.T) {
	for _, c := range []struct {
		name, log string
		wantErr   bool
	}{
		{"listening", "Server listening on 127.0.0.1 port 2222.", false},
		{"failed to start", "Cannot bind any address.", true},
	} {
		t.Run(c.name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "log")
			if err := os.WriteFile(path, []byte(c.log), 0o600); err != nil {
				t.Fatal(err)
			}
			synctest.Test(t, func(t *testing.T) {
				err := awaitListening(t.Context(), path)
				if (err != nil) != c.wantErr {
					t.Fatalf("got the error %v, want one: %t", err, c.wantErr)
				}
				if err != nil && !strings.Contains(err.Error(), c.log) {
					t.Errorf("the error lacks the log: %v", err)
				}
			})
		})
	}
}

func TestShellIgnoresUserConfigAndPutsFlagsBeforeDestination(t *testing.T) {
	args := (&Host{dir: "/keys", port: "2222"}).Shell("echo a b", "-tt")
	if want := []string{"-tt", "deploy@127.0.0.1", "echo a b"}; !slices.Equal(args[len(args)-3:], want) {
		t.Errorf("%q does not end in %q", args, want)
	}
	for _, want := range []string{" -p 2222 ", " -F none ", " IdentityFile=/keys/key ", " UserKnownHostsFile=/keys/known "} {
		if !strings.Contains(strings.Join(args, " "), want) {
			t.Errorf("%q lacks %q", args, want)
		}
	}
}
