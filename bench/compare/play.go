package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"kubeplay/bench/rig"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testenv"
)

const (
	playbookLimit = 20 * time.Minute
	// The incumbent hangs on some inputs. That fails one task, and the run goes on.
	taskLimitSeconds = "45"
)

// record is one result of one task, or of one item of its loop, as recorder.py writes it.
type record struct {
	Place        string         `json:"place"`
	Name         string         `json:"name"`
	Host         string         `json:"host"`
	Tags         []string       `json:"tags"`
	OnlyKubeplay bool           `json:"onlyKubeplay"`
	Result       map[string]any `json:"result"`
}

// play runs a playbook in a fresh namespace, and returns its normalised results.
func play(ctx context.Context, side rig.Side, playbook testenv.Playbook) (records []record, err error) {
	namespace, remove, err := testcluster.NewNamespace(ctx, side.Kubeconfig)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, remove()) }()

	side.Home = filepath.Join(side.Home, namespace)
	if err := os.Mkdir(side.Home, 0o700); err != nil {
		return nil, err
	}
	path := filepath.Join(side.Home, "records.json")
	side.Env = maps.Clone(side.Env)
	side.Env["ANSIBLE_CALLBACK_PLUGINS"] = filepath.Join(testenv.Root(), "bench", "compare")
	side.Env["COMPARE_RECORDS"] = path
	if side.Toolset == testenv.Incumbent {
		side.Env["COMPARE_INCUMBENT"] = "true"
		side.Env["ANSIBLE_TASK_TIMEOUT"] = taskLimitSeconds
	}

	limited, cancel := context.WithTimeout(ctx, playbookLimit)
	defer cancel()
	output, err := side.Command(limited, "ansible-playbook", playbook.Path, "--extra-vars", "ns="+namespace).CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("%s did not finish: %w\n%s", side.Name, errors.Join(limited.Err(), err), rig.Tail(string(output)))
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%s recorded no result: %w\n%s", side.Name, err, rig.Tail(string(output)))
	}
	return parseRecords(text, namespace)
}

// parseRecords decodes the lines that recorder.py wrote, and normalises their results.
func parseRecords(text []byte, namespace string) ([]record, error) {
	var records []record
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	for decoder.More() {
		var next record
		if err := decoder.Decode(&next); err != nil {
			return nil, fmt.Errorf("reading the recorded results: %w", err)
		}
		next.Place = strings.TrimPrefix(next.Place, testenv.Root()+"/")
		records = append(records, next)
	}
	normalise(records, namespace)
	return records, nil
}
