package install

import (
	"bytes"
	"embed"
	"os"
	"path/filepath"
	"text/template"

	"kubeplay/internal/base/file"
)

//go:embed shims
var shimFiles embed.FS

// shim is a small Python file that gives one of our plugins another name, where Ansible has no routing for that.
type shim struct {
	Type   string // one of pluginTypes; action, for an old Ansible; or lent, the action for other collections
	Name   string // as a playbook spells it
	Target string // the module or plugin of kubeplay.core
	Bare   bool   // it lies on a plugin path, not in a collection
}

// Import is the statement that binds what the shim stands for to `plugin`.
func (s shim) Import() string {
	folder := s.Type
	file := s.Target
	switch s.Type {
	case "action":
		folder = "plugin_utils"
		file = "old_ansible"
	case "lent":
		folder = "action"
		file = "task"
	}
	return "from ansible_collections." + core + ".plugins." + folder + " import " + file + " as plugin"
}

func (s shim) bareFile() string {
	if s.Type == "filter" {
		return "k8s.py" // Ansible 2.9's own filter gives way only to a file of the same name.
	}
	return s.Name + ".py"
}

func (s shim) text() ([]byte, error) {
	name := s.Type + ".tmpl"
	parsed, err := template.ParseFS(shimFiles, "shims/"+name, "shims/import.tmpl")
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err = parsed.ExecuteTemplate(&text, name, s)
	return text.Bytes(), err
}

// stageShim writes the file for collection.name into that collection's folder.
func stageShim(folder, collection, pluginType, name, target string) error {
	text, err := shim{Type: pluginType, Name: collection + "." + name, Target: target}.text()
	if err != nil {
		return err
	}
	if pluginType == "lent" {
		pluginType = "action"
	}
	return writeFile(filepath.Join(folder, "plugins", pluginType, name+".py"), text)
}

func stageShims(folder, collection, pluginType string, redirects map[string]route) error {
	for name, to := range redirects {
		if err := stageShim(folder, collection, pluginType, name, to.target()); err != nil {
			return err
		}
	}
	return nil
}

func writeFile(path string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), folderMode); err != nil {
		return err
	}
	return file.Replace(path, text, fileMode)
}
