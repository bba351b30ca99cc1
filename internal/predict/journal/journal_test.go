package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"testing"
)

var cluster = Scope{UID: "1", Address: "https://one"}

// pass returns the input of a task that follows one which appended the records. It stands in for the controller.
func pass(t *testing.T, withSecrets bool, records ...Record) (Input, Entry) {
	t.Helper()
	root := bytes.Repeat([]byte{2}, 32)
	first := Input{Empty: true, ValuesKey: bytes.Repeat([]byte{1}, 32), SecretsKey: derive(root, "n")}
	j := Open(first)
	for _, record := range records {
		j.Append(cluster, record)
	}
	output, err := j.Output()
	if err != nil || len(output.Entries) != 1 {
		t.Fatalf("got %v and %v, want one entry", output, err)
	}
	line, _ := json.Marshal(map[string]any{"values": output.Entries[0].Values, "secrets": output.Entries[0].Secrets, "nonce": "n"})
	next := Input{ValuesKey: first.ValuesKey, Views: []View{{Scope: cluster, Entries: string(line) + "\n"}}}
	if withSecrets {
		next.SecretsRoot = root
	}
	return next, output.Entries[0]
}

func TestReadReturnsSecretsOnlyWithTheirKey(t *testing.T) {
	plain := Record{Subject: "a", Verb: "created", Value: []byte(`"plain"`)}
	secret := Record{Subject: "b", Verb: "created", Value: []byte(`"outline"`), Secret: []byte(`"hunter2"`)}
	for withSecrets, want := range map[bool]string{true: `"hunter2"`, false: ""} {
		input, entry := pass(t, withSecrets, plain, secret)
		records, err := Open(input).Read(cluster)
		if err != nil || len(records) != 2 {
			t.Fatalf("got %v and %v, want two records", records, err)
		}
		if string(records[1].Secret) != want || records[1].Withheld == withSecrets || records[0].Withheld {
			t.Errorf("with secrets %t: got %+v", withSecrets, records)
		}
		if bytes.Contains(entry.Values, []byte("plain")) || bytes.Contains(entry.Secrets, []byte("hunter2")) {
			t.Error("an entry can be read without its keys")
		}
	}
}

func TestReadOfScopeThatWasNotSentAsksForIt(t *testing.T) {
	input, _ := pass(t, true, Record{Subject: "a"})
	j := Open(input)
	j.Append(cluster, Record{Subject: "void"})
	other := Scope{Address: "https://two"}
	if _, err := j.Read(other); !errors.Is(err, ErrMissing) {
		t.Errorf("got %v, want ErrMissing", err)
	}
	if output, _ := j.Output(); output.Missing == nil || *output.Missing != other || output.Entries != nil {
		t.Errorf("got %+v, want only the missing scope", output)
	}
}

func TestReadRejectsDamagedEntry(t *testing.T) {
	input, _ := pass(t, true, Record{Subject: "a"})
	input.ValuesKey = input.SecretsRoot
	if records, err := Open(input).Read(cluster); err == nil {
		t.Errorf("got %v, want an error", records)
	}
}
