package task

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"

	"kubeplay/internal/ansible"
	"kubeplay/internal/predict/journal"
)

// PredictFact notes what the task would have done on this machine, such as adding a Helm repository, for the later tasks of
// a --check run that run here as the same user. The value may hold credentials. In any other run it does nothing.
func (t *Task) PredictFact(key string, value any) {
	if t.journal == nil {
		return
	}
	// The controller must know that this task has seen the earlier facts.
	if _, err := t.journal.Read(machineScope()); err != nil {
		return
	}
	encoded, _ := json.Marshal(value) // Callers pass plain structs.
	t.journal.Append(machineScope(), journal.Record{Subject: key, Secret: encoded})
}

// PredictedFact decodes the value that an earlier task last gave PredictFact for this key, and reports whether there is one.
func (t *Task) PredictedFact(key string, into any) bool {
	if t.journal == nil {
		return false
	}
	records, _ := t.journal.Read(machineScope()) // If they are missing, the task is sent again with them.
	for _, record := range slices.Backward(records) {
		if record.Subject == key {
			return json.Unmarshal(record.Secret, into) == nil
		}
	}
	return false
}

// machineScope returns the scope of this user's files on this machine.
func machineScope() journal.Scope {
	machine, _ := os.Hostname()
	return journal.Scope{Address: fmt.Sprintf("user %d on %s", os.Geteuid(), machine)}
}

// addPredictions puts the task's part of the journal into its result, from which the controller takes it.
func (t *Task) addPredictions(result ansible.Result) {
	if t.journal == nil {
		return
	}
	if t.journal.LackedRelease.Load() && result["failed"] == true {
		// Helm cannot work with an empty record, which says nothing about a real run.
		maps.DeleteFunc(result, func(key string, _ any) bool { return key != "unknown" && key != "warnings" })
		result["changed"] = false
		result["skipped"] = true
		result["msg"] = "The task needs a Helm release that an earlier task would change, and was not sent its content."
	}
	output, err := t.journal.Output()
	if err != nil {
		t.MarkFailed(result, err)
		return
	}
	encoded, _ := json.Marshal(output) // It holds only text and bytes.
	result["kubeplay_predictions"] = ansible.Verbatim(encoded)
}
