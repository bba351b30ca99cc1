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

// sharedAction is the type of a shim that exposes our action under a module's name, for other collections to import or route to.
const sharedAction = "shared_action"

// shim is a small Python file that gives one of our plugins another name, where Ansible has no routing for that.
type shim struct {
	Type   string // one of pluginTypes; "action", for an old Ansible; or sharedAction
	Name   string // as a playbook spells it
	Target string // the module or plugin of kubeplay.core
	Bare   bool   // it is on a plugin path, not in a collection
}

// Import returns the Python statement that imports the shim's implementation as `plugin`. The templates call it.
func (s shim) Import() string {
	dir := s.Type
	file := s.Target
	switch s.Type {
	case "action":
		dir = "plugin_utils"
		file = "compat"
	case sharedAction:
		dir = "action"
		file = "task"
	}
	return "from ansible_collections." + core + ".plugins." + dir + " import " + file + " as plugin"
}

// bareFile returns the shim's file name on a plugin path.
func (s shim) bareFile() string {
	if s.Type == "filter" {
		return "k8s.py" // Ansible 2.9's own filter is overridden only by a file of the same name.
	}
	return s.Name + ".py"
}

// text renders the shim's Python source.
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

// stageShim writes the shim for collection.name into dir, which is that collection's staging directory.
func stageShim(dir, collection, pluginType, name, target string) error {
	text, err := shim{Type: pluginType, Name: collection + "." + name, Target: target}.text()
	if err != nil {
		return err
	}
	if pluginType == sharedAction {
		pluginType = "action"
	}
	return writeFile(filepath.Join(dir, "plugins", pluginType, name+".py"), text)
}

// stageShims writes a shim for each redirect.
func stageShims(dir, collection, pluginType string, redirects map[string]route) error {
	for name, to := range redirects {
		if err := stageShim(dir, collection, pluginType, name, to.target()); err != nil {
			return err
		}
	}
	return nil
}

// writeFile replaces a file atomically, and creates its directory if needed.
func writeFile(path string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), dirMode); err != nil {
		return err
	}
	return file.Replace(path, text, fileMode)
}
