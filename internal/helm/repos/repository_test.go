package repos

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"kubeplay/internal/base/parallel"
	"kubeplay/tests/rig/testvalue"
)

// helmHome returns the path of an empty list of repositories, and the URL of a repository.
func helmHome(t *testing.T) (config, url string) {
	t.Helper()
	home := t.TempDir()
	config = filepath.Join(home, "repositories.yaml")
	t.Setenv("HELM_REPOSITORY_CONFIG", config)
	t.Setenv("HELM_REPOSITORY_CACHE", filepath.Join(home, "cache"))
	t.Setenv("HELM_PLUGINS", filepath.Join(home, "plugins"))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/index.yaml" {
			http.NotFound(w, r)
			return
		}
		_, _ = io.WriteString(w, "apiVersion: v1\nentries: {}\n")
	}))
	t.Cleanup(server.Close)
	return config, server.URL
}

func TestListAddAndRemove(t *testing.T) {
	_, url := helmHome(t)
	list := List{Timeout: time.Minute}
	for i, step := range []struct {
		list    List
		entry   Entry
		changed bool
	}{
		{List{DryRun: true}, Entry{Name: "a", URL: url}, true},
		{list, Entry{Name: "a", URL: url, Username: "me", Password: "hunter2"}, true},
		{list, Entry{Name: "a", URL: url + "/"}, false},
	} {
		if change, err := step.list.Add(t.Context(), step.entry, false); err != nil || change.Changed() != step.changed {
			t.Errorf("step %d: got %+v, %v", i, change, err)
		}
	}
	if _, err := list.Add(t.Context(), Entry{Name: "a", URL: url + "/other"}, false); !errors.Is(err, ErrNameTaken) {
		t.Errorf("got %v for another URL", err)
	}
	if _, err := list.Add(t.Context(), Entry{Name: "a", URL: url + "/other"}, true); err == nil {
		t.Error("a URL with no index was accepted")
	}
	if change, err := list.Remove(t.Context(), "a"); err != nil || change.Before.URL != url || change.Before.Password != "hunter2" {
		t.Errorf("got %+v, %v", change.Before, err)
	}
	if change, err := list.Remove(t.Context(), "a"); err != nil || change.Changed() {
		t.Errorf("a second removal gave %+v, %v", change, err)
	}
}

func TestListAddConcurrently(t *testing.T) {
	config, url := helmHome(t)
	parallel.Each(10, 10, func(i int) {
		if _, err := (List{Timeout: time.Minute}).Add(t.Context(), Entry{Name: fmt.Sprint("r", i), URL: url}, false); err != nil {
			t.Error(err)
		}
	})
	if list, err := loadList(config); err != nil || len(list.Repositories) != 10 {
		t.Errorf("got %+v, %v", list, err)
	}
}

func TestInvalidFileIsKeptAndNotQuoted(t *testing.T) {
	config, url := helmHome(t)
	t.Setenv("HELM_REGISTRY_CONFIG", config)
	const damaged = "repositories: [hunter2"
	if err := os.WriteFile(config, []byte(damaged), 0o600); err != nil {
		t.Fatal(err)
	}
	_, addErr := List{Timeout: time.Minute}.Add(t.Context(), Entry{Name: "a", URL: url}, false)
	testvalue.WantError(t, addErr, "was left as it is")
	_, logoutErr := Registry{Host: "registry.test", Timeout: time.Minute}.LogOut(t.Context())
	testvalue.WantError(t, logoutErr, "was left as it is")
	if text, _ := os.ReadFile(config); string(text) != damaged {
		t.Errorf("the file became %q", text)
	}
}
