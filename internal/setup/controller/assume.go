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

// Assume reads the paths that an Ansible of this version would search, if run here and now, without asking one.
func Assume(version Version) (Ansible, error) {
	config := configFile()
	defaults, err := readDefaults(config)
	if err != nil {
		return Ansible{Version: version}, fmt.Errorf("cannot read %s: %w", config, err)
	}
	paths := func(below string, keys ...string) []string {
		list, relativeTo := setting(defaults, config, keys...)
		if list == "" {
			home := ""
			if !version.Before(2, 14) {
				home, relativeTo = setting(defaults, config, "home")
			}
			list = cmp.Or(home, "~/.ansible") + "/" + below + ":/usr/share/ansible/" + below
		}
		var folders []string
		for entry := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ':' }) {
			folders = append(folders, expand(entry, relativeTo))
		}
		return folders
	}
	plugins := func(pluginType string) []string { return paths("plugins/"+pluginType, pluginType+"_plugins") }
	keys := []string{"collections_path", "collections_paths"}
	if version.Before(2, 10) {
		keys = keys[1:]
	} else if version == "" || !version.Before(2, 19) {
		keys = keys[:1]
	}
	return Ansible{
		Version: version, CollectionsPaths: paths("collections", keys...),
		ActionPlugins: plugins("action"), ConnectionPlugins: plugins("connection"), FilterPlugins: plugins("filter"),
		InventoryPlugins: plugins("inventory"), LookupPlugins: plugins("lookup"),
	}, nil
}

// setting gives the value of the first key that is set, as a variable or else in the file, and where its paths start.
func setting(defaults map[string]string, config string, keys ...string) (value, relativeTo string) {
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
		path := expand(candidate, ".")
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

// expand reads a path as Ansible does, with {{CWD}}, the variables that are set, and ~.
func expand(path, relativeTo string) string {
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
