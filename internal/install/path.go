package install

import (
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"strings"

	"gopkg.in/ini.v1"
)

// DefaultPath is the first collections path that Ansible would search, if run here and now.
func DefaultPath() (string, error) {
	return firstPath("ANSIBLE_COLLECTIONS_PATH", "collections_path", "collections")
}

// ConnectionPlugins is the first folder that Ansible would search for a connection's bare name, if run here and now.
func ConnectionPlugins() (string, error) {
	return firstPath("ANSIBLE_CONNECTION_PLUGINS", "connection_plugins", "plugins/connection")
}

func firstPath(envName, key, belowHome string) (string, error) {
	config := configFile()
	defaults, err := readDefaults(config)
	if err != nil {
		return "", fmt.Errorf("cannot read %s: %w; mend it, or use --collections-path", config, err)
	}
	first := func(list string) string {
		entry, _, _ := strings.Cut(strings.TrimLeft(list, ":"), ":")
		return entry
	}
	for _, setting := range []struct{ path, relativeTo, below string }{
		{first(os.Getenv(envName)), ".", ""},
		{first(defaults[key]), filepath.Dir(config), ""},
		{os.Getenv("ANSIBLE_HOME"), ".", belowHome},
		{defaults["home"], filepath.Dir(config), belowHome},
	} {
		if setting.path != "" {
			return expand(setting.path+"/"+setting.below, setting.relativeTo)
		}
	}
	return expand("~/.ansible/"+belowHome, ".")
}

// configFile finds the one ansible.cfg that Ansible would read, or "".
func configFile() string {
	var candidates []string
	if named := os.Getenv("ANSIBLE_CONFIG"); named != "" {
		candidates = append(candidates, named, named+"/ansible.cfg")
	}
	// Ansible distrusts a working folder that anyone can write to.
	if info, err := os.Stat("."); err == nil && info.Mode()&0o002 == 0 {
		candidates = append(candidates, "ansible.cfg")
	}
	for _, candidate := range append(candidates, "~/.ansible.cfg", "/etc/ansible/ansible.cfg") {
		path, err := expand(candidate, ".")
		if err != nil {
			continue
		}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return path
		}
	}
	return ""
}

var inlineComment = regexp.MustCompile(`\s+;.*`)

func readDefaults(config string) (map[string]string, error) {
	defaults := map[string]string{}
	if config == "" {
		return defaults, nil
	}
	file, err := ini.LoadSources(ini.LoadOptions{
		InsensitiveKeys: true, AllowPythonMultilineValues: true, IgnoreInlineComment: true, IgnoreContinuation: true,
	}, config)
	if err != nil {
		return nil, err
	}
	for key, value := range file.Section("defaults").KeysHash() {
		defaults[key] = strings.TrimSpace(inlineComment.ReplaceAllString(value, ""))
	}
	return defaults, nil
}

var variable = regexp.MustCompile(`\$\w+|\$\{\w+\}`)

// expand reads a path as Ansible does, with {{CWD}}, the variables that are set, and ~.
func expand(path, relativeTo string) (string, error) {
	if cwd, err := os.Getwd(); err == nil {
		path = strings.ReplaceAll(path, "{{CWD}}", cwd)
	}
	path = variable.ReplaceAllStringFunc(path, func(reference string) string {
		if value, set := os.LookupEnv(strings.Trim(reference, "${}")); set {
			return value
		}
		return reference
	})
	path, err := ExpandHome(path)
	if err != nil {
		return "", err
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(relativeTo, path)
	}
	return filepath.Abs(path)
}

// ExpandHome replaces a leading ~ or ~user, which a shell leaves alone in --flag=~/path.
func ExpandHome(path string) (string, error) {
	head, rest, _ := strings.Cut(path, "/")
	name, found := strings.CutPrefix(head, "~")
	if !found {
		return path, nil
	}
	if home := os.Getenv("HOME"); name == "" && home != "" {
		return filepath.Join(home, rest), nil
	}
	account, err := user.Current()
	if name != "" {
		account, err = user.Lookup(name)
	}
	if err != nil {
		return "", fmt.Errorf("cannot find the home folder in %s: %w; give --collections-path a full path", path, err)
	}
	return filepath.Join(account.HomeDir, rest), nil
}
