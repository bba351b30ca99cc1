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
	"strings"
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
	// ValuesKey encrypts the values of every entry.
	ValuesKey []byte `json:"values_key"`
	// SecretsRoot gives the key to the secrets of each entry, together with its nonce. It is empty if they are withheld.
	SecretsRoot []byte `json:"secrets_root"`
	// SecretsKey is that key for the task's own entries.
	SecretsKey []byte `json:"secrets_key"`
	// Empty is set if nothing has been predicted in any scope.
	Empty bool `json:"empty"`
	// Views holds the scopes that the controller expects the task to need.
	Views []View `json:"views"`
}

// View holds the entries of one scope, oldest first.
type View struct {
	Scope Scope `json:"scope"`
	// Entries has a line of JSON for each Entry, to which the controller has added its nonce.
	Entries string `json:"entries"`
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
		for line := range strings.Lines(j.input.Views[i].Entries) {
			opened, err := j.input.openEntry(line)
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

// openedEntries caches the records of each entry by its line, since each task of a run reads the same entries.
var openedEntries sync.Map

// openEntry decrypts a line of a View. Without SecretsRoot, its records have no Secret.
func (i Input) openEntry(line string) ([]Record, error) {
	if cached, found := openedEntries.Load(line); found {
		return cached.([]Record), nil
	}
	var entry struct {
		Entry
		Nonce string `json:"nonce"`
	}
	if err := json.Unmarshal([]byte(line), &entry); err != nil {
		return nil, err
	}
	var records []Record
	if err := decrypt(i.ValuesKey, entry.Values, &records); err != nil {
		return nil, err
	}
	if len(i.SecretsRoot) == 0 {
		return records, nil
	}
	var secrets map[int]json.RawMessage
	if err := decrypt(derive(i.SecretsRoot, entry.Nonce), entry.Secrets, &secrets); err != nil {
		return nil, err
	}
	for index := range records {
		records[index].Secret = secrets[index]
		records[index].Withheld = false
	}
	openedEntries.Store(strings.Clone(line), records) // The line is a part of the whole view, which must not stay in memory.
	return records, nil
}
