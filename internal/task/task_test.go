package task

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"kubeplay/internal/ansible"
	"kubeplay/internal/apply"
)

func TestArgPredicates(t *testing.T) {
	request := Request{Args: map[string]any{"text": "a", "empty": "", "null": nil, "false": false}}
	type predicates struct{ present, empty, null, unset, hasValue bool }
	for name, want := range map[string]predicates{
		"text":    {present: true, hasValue: true},
		"empty":   {present: true, empty: true},
		"null":    {present: true, null: true, unset: true},
		"false":   {present: true},
		"missing": {unset: true},
	} {
		got := predicates{
			present:  request.ArgIsPresent(name),
			empty:    request.ArgIsEmpty(name),
			null:     request.ArgIsNull(name),
			unset:    request.ArgIsUnset(name),
			hasValue: request.ArgHasValue(name),
		}
		if got != want {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

func TestReadFilePrefersDecryptedText(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"vaulted", "plain"} {
		if err := os.WriteFile(name, []byte("on disk"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	absolute, err := filepath.Abs("vaulted")
	if err != nil {
		t.Fatal(err)
	}
	current := Task{Request: Request{Files: map[string][]byte{absolute: []byte("decrypted")}}}
	for name, want := range map[string]string{"vaulted": "decrypted", "plain": "on disk"} {
		if got, err := current.ReadFile(name); err != nil || string(got) != want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, want)
		}
	}
}

func TestMessageMasksBeforeItShortens(t *testing.T) {
	const secret = "correct-horse-battery"
	var current Task
	current.Mask.HideInMessages(secret)
	for name, middle := range map[string]string{"in a secret": secret, "in a character": "xxxxxxxxxé"} {
		// The first cut falls 10 bytes into the middle part.
		got := current.Message(strings.Repeat(" ", maxMessage/2-60) + middle + strings.Repeat(" ", maxMessage))
		if len(got) > maxMessage || !utf8.ValidString(got) || !strings.Contains(got, "bytes are left out") {
			t.Errorf("a cut %s: got %d bytes that are not a valid shortened message", name, len(got))
		}
		if strings.Contains(got, "correct") {
			t.Errorf("a cut %s: a part of the secret is shown", name)
		}
	}
}

func TestMarkFailedMasksStderrOnly(t *testing.T) {
	var current Task
	current.Mask.HideInMessages("correct horse")
	result := ansible.Result{}.WithOutput("correct horse", "bad: correct horse")
	current.MarkFailed(result, errors.New("broken"))
	if result["stdout"] != ansible.Output("correct horse") || result["stderr"] != ansible.Output("bad: ********") {
		t.Errorf("got %v", result)
	}
}

func TestResultOfUpdate(t *testing.T) {
	const title = "Pod shop/web"
	before := map[string]any{"a": "1"}
	after := map[string]any{"a": "2"}
	for name, c := range map[string]struct {
		diffMode, changed, printed bool
		want                       ansible.Result
	}{
		"changed":                {changed: true, want: ansible.Result{"changed": true}},
		"unchanged in diff mode": {diffMode: true, want: ansible.Result{"changed": false, "diff": map[string]any{}}},
		"changed in diff mode": {
			diffMode: true,
			changed:  true,
			want:     ansible.Result{"changed": true, "diff": ansible.Diff{Before: before, After: after}},
		},
		"changed, with a diff that is only printed": {
			diffMode: true,
			printed:  true,
			changed:  true,
			want: ansible.Result{
				"changed": true,
				"diff":    ansible.Diff{BeforeHeader: title, AfterHeader: title, Before: before, After: after},
			},
		},
	} {
		current := Task{Request: Request{Diff: c.diffMode, TextDiff: c.printed}}
		change := &apply.Change{Object: Named("v1", "Pod", "shop", "web"), Changed: c.changed, Before: before, After: after}
		if got := current.ResultOfUpdate(change); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestStatusKeys(t *testing.T) {
	got := StatusKeys(fmt.Errorf("patch: %w", apierrors.NewBadRequest("bad")))
	if want := (ansible.Result{"status": int32(400), "error": int32(400)}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := StatusKeys(errors.New("other")); got != nil {
		t.Errorf("got %v for an error without a status", got)
	}
}
