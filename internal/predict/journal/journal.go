// Package journal carries predictions from one task of a --check run to the next.
//
// The controller stores the journal, since only it sees every fork, engine and host. A task is sent the entries that it
// needs, and returns an entry of its own. The entries are encrypted, so they can be stored and logged. Their keys are
// only ever in memory, and in the requests.
package journal

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
)

// Scope is what a prediction is about: a cluster, or the files of one user on one machine.
// The controller decides which scopes are the same.
type Scope struct {
	// UID identifies a cluster under any address. It is empty if it is not known.
	UID     string `json:"uid"`
	Address string `json:"address"`
}

// Record is one prediction.
type Record struct {
	// Subject names what the record is about. Two concurrent tasks with records of one subject are run one after the other.
	Subject string `json:"subject"`
	// Verb says what would be done to the subject.
	Verb  string          `json:"verb"`
	Value json.RawMessage `json:"value"`
	// Secret is the part that a task gets only if its request passes over no disk. It is nil if there is none, or if it is withheld.
	Secret json.RawMessage `json:"-"`
	// Withheld is set on reading a record whose Secret this task was not sent.
	Withheld bool `json:"withheld,omitempty"`
}

// Input is the part of a task's request that holds the journal.
type Input struct {
	// ValuesKey and SecretsKey encrypt the task's own entries.
	ValuesKey  []byte `json:"values_key"`
	SecretsKey []byte `json:"secrets_key"`
	// Empty is set if nothing has been predicted in any scope.
	Empty bool `json:"empty"`
	// Views holds the scopes that the controller expects the task to need.
	Views []View `json:"views"`
}

// View holds the entries of one scope, oldest first.
type View struct {
	Scope   Scope `json:"scope"`
	Entries []struct {
		Values     string `json:"values"`
		ValuesKey  string `json:"values_key"`
		Secrets    string `json:"secrets"`
		SecretsKey string `json:"secrets_key"`
	} `json:"entries"`
}

// Output is the part of a task's result that is for the controller's journal.
type Output struct {
	// Missing, if set, is a scope whose entries the task lacked. Its result is void, and it must be sent again with them.
	Missing *Scope  `json:"missing,omitempty"`
	Entries []Entry `json:"entries,omitempty"`
}

// Entry holds one task's records for one scope.
type Entry struct {
	Scope   Scope  `json:"scope"`
	Values  []byte `json:"values"`
	Secrets []byte `json:"secrets"`
	// Subjects holds a hash of each record's subject.
	Subjects [][]byte `json:"subjects"`
}

// ErrMissing says that the task was not sent the entries of a scope.
var ErrMissing = errors.New("the task lacks the predictions of earlier tasks")

// Journal is one task's part of the run's journal. It is safe for concurrent use.
type Journal struct {
	// LackedRelease is set once the task has read a predicted Helm release whose content it was not sent.
	LackedRelease atomic.Bool

	input Input

	mu      sync.Mutex
	missing *Scope
	added   map[Scope][]Record
}

// Open returns the journal that a request holds.
func Open(input Input) *Journal {
	return &Journal{input: input, added: map[Scope][]Record{}}
}

// Read returns a scope's records, oldest first. After ErrMissing, the Output asks for the scope.
func (j *Journal) Read(scope Scope) ([]Record, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	var records []Record
	i := slices.IndexFunc(j.input.Views, func(view View) bool { return view.Scope == scope })
	if i < 0 && !j.input.Empty {
		j.missing = &scope
		return nil, ErrMissing
	}
	if i >= 0 {
		for _, entry := range j.input.Views[i].Entries {
			opened, err := openEntry(entry.Values, entry.ValuesKey, entry.Secrets, entry.SecretsKey)
			if err != nil {
				return nil, fmt.Errorf("cannot read the predictions of earlier tasks: %w", err)
			}
			records = append(records, opened...)
		}
	}
	return append(records, j.added[scope]...), nil
}

// Append adds a record for later tasks.
func (j *Journal) Append(scope Scope, record Record) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.added[scope] = append(j.added[scope], record)
}

// Output returns the appended records in encrypted form, or the scope that the task lacked.
func (j *Journal) Output() (Output, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	output := Output{Missing: j.missing}
	if j.missing != nil {
		return output, nil
	}
	for scope, records := range j.added {
		records = slices.Clone(records)
		entry := Entry{Scope: scope}
		secrets := map[int]json.RawMessage{}
		for i, record := range records {
			entry.Subjects = append(entry.Subjects, hashSubject(record.Subject))
			if record.Secret != nil {
				secrets[i] = record.Secret
				records[i].Withheld = true // Decrypting the secrets clears it.
			}
		}
		var valuesErr, secretsErr error
		entry.Values, valuesErr = encrypt(j.input.ValuesKey, records)
		entry.Secrets, secretsErr = encrypt(j.input.SecretsKey, secrets)
		if err := errors.Join(valuesErr, secretsErr); err != nil {
			return Output{}, fmt.Errorf("cannot pass the task's predictions on: %w", err)
		}
		output.Entries = append(output.Entries, entry)
	}
	return output, nil
}

// hashSubject returns a short hash, which keeps the names of a no_log task's objects out of the journal's plain text.
func hashSubject(subject string) []byte {
	sum := sha256.Sum256([]byte(subject))
	return sum[:9]
}

// openedEntries caches the records of each entry by its ciphertext and keys, since each task of a run reads the same entries.
var openedEntries sync.Map

// openEntry decrypts an entry. Without secretsKey, its records have no Secret.
func openEntry(values, valuesKey, secrets, secretsKey string) ([]Record, error) {
	id := [3]string{values, valuesKey, secretsKey}
	if cached, found := openedEntries.Load(id); found {
		return cached.([]Record), nil
	}
	var records []Record
	if err := decrypt(valuesKey, values, &records); err != nil {
		return nil, err
	}
	if secretsKey != "" {
		var byIndex map[int]json.RawMessage
		if err := decrypt(secretsKey, secrets, &byIndex); err != nil {
			return nil, err
		}
		for i := range records {
			records[i].Secret = byIndex[i]
			records[i].Withheld = false
		}
	}
	openedEntries.Store(id, records)
	return records, nil
}
