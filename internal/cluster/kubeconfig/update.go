package kubeconfig

import (
	"context"
	"fmt"
	"path/filepath"

	"kubeplay/internal/base/file"
	"kubeplay/internal/base/nested"
)

// Update writes the kubeconfig at Source, edited, to Dest, which may be the same file.
type Update struct {
	Edit
	Source, Dest string
	DryRun       bool
}

// Outcome holds the content of Dest before and after an Update. Before is nil if the file did not exist.
type Outcome struct {
	Before, After Config
	Changed       bool
}

// Run carries out the update. It writes only if the parsed content of Dest changes, so a run with nothing to do needs neither
// the lock nor write permission.
func (u Update) Run(ctx context.Context) (Outcome, error) {
	if err := u.validate(); err != nil {
		return Outcome{}, err
	}
	outcome, _, err := u.plan()
	if err != nil || !outcome.Changed || u.DryRun {
		return outcome, err
	}
	// Plan again under the lock, in case the file has changed since.
	err = Rewrite(ctx, u.Dest, Private, func() (text []byte, err error) {
		outcome, text, err = u.plan()
		return text, err
	})
	return outcome, err
}

// plan reads the files and applies the edit in memory. text is the new content of Dest, or nil if nothing changes.
func (u Update) plan() (outcome Outcome, text []byte, err error) {
	source, found, err := load(u.Source)
	if err != nil {
		return outcome, nil, err
	}
	old := source
	inPlace := filepath.Clean(u.Source) == filepath.Clean(u.Dest)
	if !inPlace {
		if !found && u.isEmpty() {
			return outcome, nil, fmt.Errorf("there is no kubeconfig %s to copy to %s", u.Source, u.Dest)
		}
		old, found, err = load(u.Dest)
		if err != nil {
			return outcome, nil, err
		}
	}
	if found {
		outcome.Before = old
	}
	outcome.After = u.apply(source)
	outcome.Changed = !nested.SameJSON(old, outcome.After) || (!inPlace && !found)
	if !outcome.Changed {
		return outcome, nil, nil
	}
	text, err = outcome.After.encode()
	if err != nil {
		return outcome, nil, fmt.Errorf("%s was left alone, since kubectl could not load the result: %w", u.Dest, err)
	}
	return outcome, text, nil
}

// load reads and parses a kubeconfig for editing. A missing file is an empty kubeconfig.
func load(path string) (config Config, found bool, err error) {
	data, found, err := file.ReadForRewrite(path)
	if err != nil {
		return nil, false, fmt.Errorf("cannot read the kubeconfig: %w", err)
	}
	config, err = parse(data)
	if err != nil {
		return nil, false, fmt.Errorf("the kubeconfig %s was left alone, since %w; fix it or move it away", path, err)
	}
	return config, found, nil
}
