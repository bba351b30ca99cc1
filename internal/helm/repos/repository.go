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

// Change has a repository before and after; nil stands for none.
type Change struct{ Before, After *Entry }

// Changed says whether the two differ.
func (c Change) Changed() bool {
	if c.Before == nil || c.After == nil {
		return c.Before != c.After
	}
	return *c.Before != *c.After
}

// ErrNameTaken is Add's answer to a known name with another URL.
var ErrNameTaken = errors.New("the name belongs to a repository with another URL")

// List is the user's list of repositories.
type List struct {
	DryRun  bool          // write nothing, and ask no server
	Timeout time.Duration // for fetching an index
}

// Add lists a repository once its index has been fetched. What wanted leaves empty stays as it was, unless force
// is set, which also fetches the index of an unchanged repository.
func (l List) Add(ctx context.Context, wanted Entry, force bool) (Change, error) {
	if wanted.Name == "" || strings.Contains(wanted.Name, "/") {
		return Change{}, fmt.Errorf("repository name (%s) is empty or contains '/', please specify a different name", wanted.Name)
	}
	settings := cli.New()
	list, err := load(settings.RepositoryConfig)
	if err != nil {
		return Change{}, err
	}
	change, err := plan(list.Get(wanted.Name), wanted, force)
	if err != nil || l.DryRun || (!change.Changed() && !force) {
		return change, err
	}
	// Outside the lock, so that a slow server holds up nobody else.
	fetched, err := fetchIndex(ctx, *change.After, l.Timeout)
	if err != nil {
		return change, err
	}
	err = locked(ctx, settings.RepositoryConfig, func() error {
		list, err = load(settings.RepositoryConfig)
		if err != nil {
			return err
		}
		change, err = plan(list.Get(wanted.Name), wanted, force)
		if err != nil {
			return err
		}
		if err := fetched.store(settings.RepositoryCache); err != nil || !change.Changed() {
			return err
		}
		list.Update(change.After)
		return save(settings.RepositoryConfig, list)
	})
	return change, err
}

func plan(known *Entry, wanted Entry, force bool) (Change, error) {
	change := Change{Before: known, After: &wanted}
	if known == nil {
		return change, nil
	}
	if strings.TrimRight(known.URL, "/") == strings.TrimRight(wanted.URL, "/") {
		wanted.URL = known.URL
	} else if !force {
		return change, ErrNameTaken
	}
	if force {
		return change, nil
	}
	if wanted.Username == "" && wanted.Password == "" {
		wanted.Username = known.Username
		wanted.Password = known.Password
		wanted.PassCredentialsAll = wanted.PassCredentialsAll || known.PassCredentialsAll
	}
	wanted.InsecureSkipTLSVerify = wanted.InsecureSkipTLSVerify || known.InsecureSkipTLSVerify
	wanted.CAFile = known.CAFile
	wanted.CertFile = known.CertFile
	wanted.KeyFile = known.KeyFile
	return change, nil
}

// Remove takes a repository off the list, and its index out of the cache.
func (l List) Remove(ctx context.Context, name string) (Change, error) {
	settings := cli.New()
	list, err := load(settings.RepositoryConfig)
	if err != nil {
		return Change{}, err
	}
	change := Change{Before: list.Get(name)}
	if l.DryRun || !change.Changed() {
		return change, nil
	}
	err = locked(ctx, settings.RepositoryConfig, func() error {
		list, err = load(settings.RepositoryConfig)
		if err != nil {
			return err
		}
		change.Before = list.Get(name)
		if !list.Remove(name) {
			return nil
		}
		if err := forgetIndex(settings.RepositoryCache, name); err != nil {
			return err
		}
		return save(settings.RepositoryConfig, list)
	})
	return change, err
}

func load(path string) (*repo.File, error) {
	data, _, err := file.ReadForRewrite(path)
	if err != nil {
		return nil, err
	}
	list := repo.NewFile()
	data, err = decode.CheckedYAML(data)
	if err != nil || yaml.Unmarshal(data, list) != nil {
		return nil, unparsable(path, "list of repositories")
	}
	list.Repositories = slices.DeleteFunc(list.Repositories, func(entry *Entry) bool { return entry == nil })
	return list, nil
}

func save(path string, list *repo.File) error {
	data, err := yaml.Marshal(list)
	if err != nil {
		return err
	}
	return replace(path, data, 0o600)
}
