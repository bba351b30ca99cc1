package repos

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"helm.sh/helm/v4/pkg/cli"
	repo "helm.sh/helm/v4/pkg/repo/v1"
	"sigs.k8s.io/yaml"

	"kubeplay/internal/base/decode"
	"kubeplay/internal/base/file"
)

// Entry is a repository as repositories.yaml has it.
type Entry = repo.Entry

// Change holds a repository's entry before and after a task. nil means that there is none.
type Change struct{ Before, After *Entry }

// Changed reports whether the two entries differ.
func (c Change) Changed() bool {
	if c.Before == nil || c.After == nil {
		return c.Before != c.After
	}
	return *c.Before != *c.After
}

// ErrNameTaken is returned by Add if the name is already listed with another URL.
var ErrNameTaken = errors.New("the name belongs to a repository with another URL")

// List is the user's list of repositories.
type List struct {
	DryRun  bool          // write nothing, and contact no server
	Timeout time.Duration // for fetching an index
	Facts   Facts         // lets a dry run see the earlier ones, and be seen by later tasks; may be nil
}

// find returns a repository's entry, or nil. A dry run sees what the earlier ones would have done.
func (l List) find(list *repo.File, name string) *Entry {
	if entry, found := Predicted(l.Facts, name); found && l.DryRun {
		return entry
	}
	return list.Get(name)
}

// Add adds or updates a repository, once its index has been fetched. Fields that desired leaves empty keep their values.
// force replaces the whole entry, and fetches the index even if nothing has changed.
func (l List) Add(ctx context.Context, desired Entry, force bool) (Change, error) {
	if desired.Name == "" || strings.Contains(desired.Name, "/") {
		return Change{}, fmt.Errorf("repository name (%s) is empty or contains '/', please specify a different name", desired.Name)
	}
	settings := cli.New()
	list, err := loadList(settings.RepositoryConfig)
	if err != nil {
		return Change{}, err
	}
	change, err := planChange(l.find(list, desired.Name), desired, force)
	if err != nil || (!change.Changed() && !force) {
		return change, err
	}
	if l.DryRun {
		l.predict(desired.Name, change)
		return change, nil
	}
	// The index is fetched outside the lock, so that a slow server holds up no other task.
	// The change is then planned again, since the list may have changed meanwhile.
	fetched, err := fetchIndex(ctx, *change.After, l.Timeout)
	if err != nil {
		return change, err
	}
	err = withLock(ctx, settings.RepositoryConfig, func() error {
		list, err = loadList(settings.RepositoryConfig)
		if err != nil {
			return err
		}
		change, err = planChange(list.Get(desired.Name), desired, force)
		if err != nil {
			return err
		}
		if err := fetched.store(settings.RepositoryCache); err != nil || !change.Changed() {
			return err
		}
		list.Update(change.After)
		return saveList(settings.RepositoryConfig, list)
	})
	return change, err
}

// planChange returns the change that Add makes to the known entry, which is nil for a new name.
// Without force, the entry keeps the credentials and TLS settings that desired leaves out, and another URL gives ErrNameTaken.
func planChange(known *Entry, desired Entry, force bool) (Change, error) {
	change := Change{Before: known, After: &desired}
	if known == nil {
		return change, nil
	}
	if strings.TrimRight(known.URL, "/") == strings.TrimRight(desired.URL, "/") {
		desired.URL = known.URL
	} else if !force {
		return change, ErrNameTaken
	}
	if force {
		return change, nil
	}
	if desired.Username == "" && desired.Password == "" {
		desired.Username = known.Username
		desired.Password = known.Password
		desired.PassCredentialsAll = desired.PassCredentialsAll || known.PassCredentialsAll
	}
	desired.InsecureSkipTLSVerify = desired.InsecureSkipTLSVerify || known.InsecureSkipTLSVerify
	desired.CAFile = known.CAFile
	desired.CertFile = known.CertFile
	desired.KeyFile = known.KeyFile
	return change, nil
}

// Remove deletes a repository from Helm's list, and its index from the cache. An unknown name is not an error.
// A dry run only returns the change.
func (l List) Remove(ctx context.Context, name string) (Change, error) {
	settings := cli.New()
	list, err := loadList(settings.RepositoryConfig)
	if err != nil {
		return Change{}, err
	}
	change := Change{Before: l.find(list, name)}
	if l.DryRun || !change.Changed() {
		l.predict(name, change)
		return change, nil
	}
	err = withLock(ctx, settings.RepositoryConfig, func() error {
		list, err = loadList(settings.RepositoryConfig)
		if err != nil {
			return err
		}
		change.Before = list.Get(name)
		if !list.Remove(name) {
			return nil
		}
		if err := removeCachedIndex(settings.RepositoryCache, name); err != nil {
			return err
		}
		return saveList(settings.RepositoryConfig, list)
	})
	return change, err
}

// loadList reads repositories.yaml. A missing file gives an empty list.
func loadList(path string) (*repo.File, error) {
	data, _, err := file.ReadForRewrite(path)
	if err != nil {
		return nil, err
	}
	list := repo.NewFile()
	data, err = decode.CheckedYAML(data)
	if err != nil || yaml.Unmarshal(data, list) != nil {
		return nil, invalidFileError(path, "list of repositories")
	}
	list.Repositories = slices.DeleteFunc(list.Repositories, func(entry *Entry) bool { return entry == nil })
	return list, nil
}

func saveList(path string, list *repo.File) error {
	data, err := yaml.Marshal(list)
	if err != nil {
		return err
	}
	return replaceFile(path, data, 0o600)
}
