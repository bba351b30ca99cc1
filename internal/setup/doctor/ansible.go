package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	"kubeplay/internal/base/shell"
	"kubeplay/internal/setup/controller"
	"kubeplay/internal/setup/install"
)

const core = "kubeplay.core"

var dropIns = []string{"kubernetes.core", "community.kubernetes", "community.okd", "redhat.openshift"}

func examineAnsible(ctx context.Context, o Options) checklist {
	list := newChecklist(slices.Concat([]string{"ansible", core}, dropIns, []string{"imports"})...)
	check := list.get("ansible")
	ansible, err := controller.Find(ctx)
	check.pass(ansible.Executable)
	switch {
	case errors.Is(err, controller.ErrNotFound):
		check.fail(err.Error(), "Install ansible-core, or activate the environment that holds it.")
		return list
	case err != nil:
		check.fail(err.Error(), "Run `ansible-playbook --version` here, and mend the setting or the installation that it complains of.")
		return list
	}
	check.note("Ansible %s, on Python %s at %s", ansible.Version, ansible.PythonVersion, ansible.Python)
	check.note("Settings: %s", cmp.Or(ansible.ConfigFile, "no ansible.cfg"))
	if ansible.Version.Before(2, 9) || ansible.PythonVersion.Before(3, 6) {
		check.fail("That is too old.", "Use Ansible 2.9 or later, on Python 3.6 or later.")
	}
	if info, err := os.Stat("."); err == nil && info.Mode()&0o002 != 0 && exists("ansible.cfg") && os.Getenv("ANSIBLE_CONFIG") == "" {
		check.warn("Ansible ignores this folder's ansible.cfg, since anyone can write to the folder.", "Run `chmod o-w .`, or name the file in ANSIBLE_CONFIG.")
	}

	// Ansible looks beside the playbook first.
	paths := append([]string{"collections"}, ansible.SearchPaths()...)
	own := findCopies(paths, core)
	checkCore(list.get(core), own, o.Version)
	if len(own) > 0 {
		checkLayout(list.get(core), own[0], ansible.Version)
	}
	used := map[string]collection{}
	for _, name := range dropIns {
		copies := findCopies(paths, name)
		checkDropIn(list.get(name), copies, own)
		if len(copies) > 0 && copies[0].dropIn {
			used[name] = copies[0]
			checkLayout(list.get(name), copies[0], ansible.Version)
		}
	}
	checkImporters(list.get("imports"), paths, used)
	return list
}

// checkLayout finds a copy that was written for an Ansible on the other side of 2.13, before which each module needs an action file.
func checkLayout(check *Check, used collection, ansible controller.Version) {
	old := install.IsLegacy(used.folder)
	if old == ansible.Before(2, 13) {
		return
	}
	meant := "2.13 or later"
	if old {
		meant = "before 2.13"
	}
	check.fail(fmt.Sprintf("It was installed for Ansible %s, and does not work on %s.", meant, ansible), "Run "+installCommand(used.path, used.dropIn)+".")
}

func installCommand(path string, dropIn bool) string {
	flags := "--collections-path " + shell.Quote(path)
	if dropIn {
		flags = "--drop-in " + flags
	}
	return "`kubeplay install " + flags + "`"
}

// describe names the copy that Ansible takes, and those that it shadows.
func describe(check *Check, copies []collection) {
	check.pass(copies[0].folder)
	check.note("This is %s.", copies[0])
	for _, shadowed := range copies[1:] {
		check.note("It shadows %s in %s.", shadowed, shadowed.folder)
	}
}

func checkCore(check *Check, copies []collection, version string) {
	if len(copies) == 0 {
		check.fail("It is in no folder that Ansible searches from here.",
			"Run `kubeplay install --drop-in` here, or add the folder that holds it to ANSIBLE_COLLECTIONS_PATH.")
		return
	}
	describe(check, copies)
	used := copies[0]
	reinstall := "Run " + installCommand(used.path, false) + "."
	if used.version != version {
		check.warn(fmt.Sprintf("This program is %s, so tasks may differ from this report.", version), reinstall)
		return
	}
	program := filepath.Join(used.folder, "plugins", "bin", "kubeplay-"+runtime.GOOS+"-"+runtime.GOARCH)
	switch _, err := exec.LookPath(program); {
	case !exists(program):
		check.warn("It holds no program for this machine, so tasks need a matching kubeplay on the PATH, or Go to build one.", reinstall)
	case err != nil:
		check.fail(program+" cannot be run.", "Make it executable, or install on a disk that is not mounted noexec.")
	}
}

// holdsDropIn shows that a path once had every drop-in, since an install writes them together.
func holdsDropIn(path string) bool {
	return slices.ContainsFunc(dropIns, func(name string) bool {
		copies := findCopies([]string{path}, name)
		return len(copies) > 0 && copies[0].dropIn
	})
}

func checkDropIn(check *Check, copies, own []collection) {
	if len(copies) == 0 {
		check.pass("")
		check.note("Not installed. `kubeplay install --drop-in` would add this name.")
		return
	}
	describe(check, copies)
	used := copies[0]
	const bypassed = "Tasks that name it don't run on kubeplay."
	switch {
	case !used.dropIn && slices.ContainsFunc(copies, func(c collection) bool { return c.dropIn }):
		check.fail(bypassed, "Run "+installCommand(used.path, true)+", which moves this copy aside.")
	case !used.dropIn && holdsDropIn(used.path):
		check.fail("The original is back in the drop-in's place, as after `ansible-galaxy collection install --force`. "+bypassed,
			"Run "+installCommand(used.path, true)+", which moves this copy aside.")
	case !used.dropIn && len(own) > 0:
		// A folder that holds kubeplay.core is the user's to write to. It must come no later than the copy in use.
		first := slices.MinFunc([]collection{used, own[0]}, func(a, b collection) int { return a.rank - b.rank })
		check.warn(bypassed, "If they should, run "+installCommand(first.path, true)+".")
	case !used.dropIn:
		check.warn(bypassed, "If they should, run `kubeplay install --drop-in` here.")
	case len(own) > 0 && own[0].version != used.version:
		check.warn("It was written for another version of "+core+", and may lack some names.", "Run "+installCommand(used.path, true)+".")
	}
}
