package install

import (
	"cmp"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"strings"

	"gopkg.in/ini.v1"

	"kubeplay/internal/controller"
)

// Assume reads the paths that an Ansible of this version would search, if run here and now, without asking one.
func Assume(version controller.Version) (controller.Ansible, error) {
	config := configFile()
	defaults, err := readDefaults(config)
	if err != nil {
		return controller.Ansible{Version: version}, fmt.Errorf("cannot read %s: %w", config, err)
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
			folder, failure := expand(entry, relativeTo)
			folders, err = append(folders, folder), cmp.Or(err, failure)
		}
		return folders
	}
	plugins := func(pluginType string) []string { return paths("plugins/"+pluginType, pluginType+"_plugins") }
	keys := []string{"collections_path", "collections_paths"}
	if lacksRouting(version) {
		keys = keys[1:]
	} else if version == "" || !version.Before(2, 19) {
		keys = keys[:1]
	}
	assumed := controller.Ansible{
		Version: version, CollectionsPaths: paths("collections", keys...),
		ActionPlugins: plugins("action"), ConnectionPlugins: plugins("connection"), FilterPlugins: plugins("filter"),
		InventoryPlugins: plugins("inventory"), LookupPlugins: plugins("lookup"),
	}
	if err != nil {
		return controller.Ansible{Version: version}, err
	}
	return assumed, nil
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
