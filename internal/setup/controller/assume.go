package controller

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"gopkg.in/ini.v1"

	"kubeplay/internal/base/file"
)

// Assume returns the search paths that an Ansible of this version would use, without running one.
// It reads them from the environment and ansible.cfg, and falls back to Ansible's defaults.
func Assume(version Version) (Ansible, error) {
	config := configFile()
	defaults, err := readDefaults(config)
	if err != nil {
		return Ansible{Version: version}, fmt.Errorf("cannot read %s: %w", config, err)
	}
	// paths returns the directories of one setting. subdir is its default location inside Ansible's home.
	paths := func(subdir string, keys ...string) []string {
		list, relativeTo := lookupSetting(defaults, config, keys...)
		if list == "" {
			home := ""
			if !version.Before(2, 14) {
				home, relativeTo = lookupSetting(defaults, config, "home")
			}
			list = cmp.Or(home, "~/.ansible") + "/" + subdir + ":/usr/share/ansible/" + subdir
		}
		var dirs []string
		for entry := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ':' }) {
			dirs = append(dirs, expandPath(entry, relativeTo))
		}
		return dirs
	}
	plugins := func(pluginType string) []string { return paths("plugins/"+pluginType, pluginType+"_plugins") }
	// Ansible 2.10 added the singular name of this setting, and 2.19 removed the plural one.
	keys := []string{"collections_path", "collections_paths"}
	if version.Before(2, 10) {
		keys = []string{"collections_paths"}
	} else if !version.Before(2, 19) {
		keys = []string{"collections_path"}
	}
	return Ansible{
		Version:           version,
		CollectionsPaths:  paths("collections", keys...),
		ActionPlugins:     plugins("action"),
		ConnectionPlugins: plugins("connection"),
		FilterPlugins:     plugins("filter"),
		InventoryPlugins:  plugins("inventory"),
		LookupPlugins:     plugins("lookup"),
	}, nil
}

// lookupSetting returns the value of the first key that is set, and the directory that its relative paths start from.
// An ANSIBLE_* environment variable takes precedence over the config file.
func lookupSetting(defaults map[string]string, config string, keys ...string) (value, relativeTo string) {
	for _, key := range keys {
		if value := strings.Trim(os.Getenv("ANSIBLE_"+strings.ToUpper(key)), ":"); value != "" {
			return value, "."
		}
	}
	for _, key := range keys {
		if value := strings.Trim(defaults[key], ":"); value != "" {
			return value, filepath.Dir(config)
		}
	}
	return "", "."
}

// configFile returns the path of the one ansible.cfg that Ansible would read, or "" if there is none.
func configFile() string {
	var candidates []string
	if named := os.Getenv("ANSIBLE_CONFIG"); named != "" {
		candidates = append(candidates, named, named+"/ansible.cfg")
	}
	// Ansible ignores the ansible.cfg of a world-writable working directory.
	if info, err := os.Stat("."); err == nil && info.Mode()&0o002 == 0 {
		candidates = append(candidates, "ansible.cfg")
	}
	for _, candidate := range append(candidates, "~/.ansible.cfg", "/etc/ansible/ansible.cfg") {
		path := expandPath(candidate, ".")
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return path
		}
	}
	return ""
}

var inlineComment = regexp.MustCompile(`\s+;.*`)

// readDefaults returns the [defaults] section of an ansible.cfg, parsed as Python's configparser does.
// It returns an empty map if config is "".
func readDefaults(config string) (map[string]string, error) {
	defaults := map[string]string{}
	if config == "" {
		return defaults, nil
	}
	parsed, err := ini.LoadSources(ini.LoadOptions{
		InsensitiveKeys: true, AllowPythonMultilineValues: true, IgnoreInlineComment: true, IgnoreContinuation: true,
	}, config)
	if err != nil {
		return nil, err
	}
	for key, value := range parsed.Section("defaults").KeysHash() {
		defaults[key] = strings.TrimSpace(inlineComment.ReplaceAllString(value, ""))
	}
	return defaults, nil
}

// expandPath makes a path absolute as Ansible does. It expands {{CWD}}, ~ and the environment variables that are set.
func expandPath(path, relativeTo string) string {
	cwd, _ := os.Getwd() // Without one, a relative path stays relative.
	path = file.Expand(strings.ReplaceAll(path, "{{CWD}}", cwd))
	if !filepath.IsAbs(path) {
		path = filepath.Join(relativeTo, path)
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(cwd, path)
	}
	return filepath.Clean(path)
}
