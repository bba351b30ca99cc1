package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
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

// examineAnsible checks the Ansible on the PATH, and the collections that it would load from the current directory.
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
		check.fail(err.Error(), "Run `ansible-playbook --version` here, and fix the setting or the installation that it reports.")
		return list
	}
	check.note("Ansible %s, on Python %s at %s", ansible.Version, ansible.PythonVersion, ansible.Python)
	check.note("Settings: %s", cmp.Or(ansible.ConfigFile, "no ansible.cfg"))
	if ansible.Version.Before(2, 9) || ansible.PythonVersion.Before(3, 6) {
		check.fail("That is too old.", "Use Ansible 2.9 or later, on Python 3.6 or later.")
	}
	if ignoresLocalConfig() {
		check.warn("Ansible ignores this directory's ansible.cfg, since the directory is world-writable.",
			"Run `chmod o-w .`, or name the file in ANSIBLE_CONFIG.")
	}

	// Ansible searches the collections directory next to the playbook first.
	paths := append([]string{"collections"}, ansible.SearchPaths()...)
	coreCopies := findCopies(paths, core)
	checkCore(list.get(core), coreCopies, o.Build, ansible.PythonPaths)
	if len(coreCopies) > 0 {
		checkLayout(list.get(core), coreCopies[0], ansible.Version)
	}
	used := map[string]collection{}
	for _, name := range dropIns {
		copies := findCopies(paths, name)
		checkDropIn(list.get(name), copies, coreCopies)
		if len(copies) > 0 && copies[0].dropIn {
			used[name] = copies[0]
			checkLayout(list.get(name), copies[0], ansible.Version)
		}
	}
	checkImporters(list.get("imports"), paths, used)
	return list
}

// checkLayout fails the check if the collection was installed for a different generation of Ansible.
// Before 2.13 each module needs an action file of its own, so the two layouts are not interchangeable.
func checkLayout(check *Check, used collection, ansible controller.Version) {
	legacy := install.IsLegacy(used.dir)
	if legacy == ansible.Before(2, 13) {
		return
	}
	installedFor := "2.13 or later"
	if legacy {
		installedFor = "before 2.13"
	}
	check.fail(fmt.Sprintf("It was installed for Ansible %s, and does not work on %s.", installedFor, ansible),
		"Run "+installCommand(used.path, used.dropIn)+".")
}

// ignoresLocalConfig reports whether Ansible skips ./ansible.cfg because the directory is world-writable.
func ignoresLocalConfig() bool {
	info, err := os.Stat(".")
	worldWritable := err == nil && info.Mode()&0o002 != 0
	return worldWritable && exists("ansible.cfg") && os.Getenv("ANSIBLE_CONFIG") == ""
}

// installCommand returns the command that installs into a collections path, in backticks for use in a remedy.
// For a directory of pip's, the command installs into the default path, which Ansible searches earlier.
func installCommand(path string, dropIn bool) string {
	command := "kubeplay install"
	if dropIn {
		command += " --drop-in"
	}
	if belongsToPip(path) {
		return "`" + command + "` here"
	}
	return "`" + command + " --collections-path " + shell.Quote(path) + "`"
}

// describeCopies passes the check with the copy that Ansible loads, and notes the copies that it shadows.
func describeCopies(check *Check, copies []collection) {
	check.pass(copies[0].dir)
	check.note("This is %s.", copies[0])
	for _, shadowed := range copies[1:] {
		check.note("It shadows %s in %s.", shadowed, shadowed.dir)
	}
}

// checkCore checks that kubeplay.core is installed in this binary's build, with a binary that runs on this machine.
// copies are the installed copies, in Ansible's search order. pythonPaths are where pip may have installed a wheel.
// It records its findings in check.
func checkCore(check *Check, copies []collection, build string, pythonPaths []string) {
	if len(copies) == 0 {
		check.fail("It is in no directory that Ansible searches from here.",
			"Run `kubeplay install --drop-in` here, or add the directory that holds it to ANSIBLE_COLLECTIONS_PATH.")
		return
	}
	describeCopies(check, copies)
	used := copies[0]
	reinstall := "Run " + installCommand(used.path, false) + "."
	if install.HoldsWheel(used.path) {
		reinstall = "Install this binary's wheel with the pip of Ansible's Python, and pass --force-reinstall."
	}
	if !used.isOf(build) {
		check.warn(fmt.Sprintf("This binary is %s, so tasks may differ from this report.", build), reinstall)
		return
	}
	binary := filepath.Join(used.dir, "plugins", "bin", "kubeplay-"+runtime.GOOS+"-"+runtime.GOARCH)
	_, err := exec.LookPath(binary)
	switch {
	case !exists(binary) && (install.HoldsWheel(used.path) || slices.ContainsFunc(pythonPaths, install.HoldsWheel)):
		check.note("It runs the binary that pip has installed.")
	case !exists(binary) && isOnPath():
		check.note("It runs the kubeplay on the PATH.")
	case !exists(binary):
		check.warn("It holds no binary for this machine, so tasks need a matching kubeplay from pip or on the PATH, or Go to build one.",
			reinstall)
	case err != nil:
		check.fail(binary+" cannot be run.", "Make it executable, or install on a disk that is not mounted noexec.")
	}
}

// belongsToPip reports whether a collections path holds Python packages, and nothing from `kubeplay install`.
func belongsToPip(path string) bool {
	records, _ := fs.Glob(os.DirFS(path), "*.dist-info/RECORD")
	return len(records) > 0 && !install.IsInstalledIn(path)
}

// isOnPath reports whether this binary is the kubeplay on the PATH.
func isOnPath() bool {
	self, _ := os.Executable()
	found, _ := exec.LookPath("kubeplay")
	selfInfo, selfErr := os.Stat(self)
	foundInfo, foundErr := os.Stat(found)
	return selfErr == nil && foundErr == nil && os.SameFile(selfInfo, foundInfo)
}

// holdsDropIn reports whether a collections path holds any drop-in.
// An install writes them all together, so such a path once held every one.
func holdsDropIn(path string) bool {
	return slices.ContainsFunc(dropIns, func(name string) bool {
		copies := findCopies([]string{path}, name)
		return len(copies) > 0 && copies[0].dropIn
	})
}

// checkDropIn checks that the copy of a replaced collection that Ansible loads is kubeplay's drop-in, and is up to date.
// Both lists of copies are in Ansible's search order.
func checkDropIn(check *Check, copies, coreCopies []collection) {
	if len(copies) == 0 {
		check.pass("")
		check.note("Not installed. `kubeplay install --drop-in` would add this name.")
		return
	}
	describeCopies(check, copies)
	used := copies[0]
	const bypassed = "Tasks that name it don't run on kubeplay."
	switch {
	case !used.dropIn && slices.ContainsFunc(copies, func(c collection) bool { return c.dropIn }):
		check.fail(bypassed, "Run "+installCommand(used.path, true)+", which moves this copy aside.")
	case !used.dropIn && holdsDropIn(used.path):
		check.fail("The original is back in the drop-in's place, as after `ansible-galaxy collection install --force`. "+bypassed,
			"Run "+installCommand(used.path, true)+", which moves this copy aside.")
	case !used.dropIn && len(coreCopies) > 0:
		// Suggest the path of kubeplay.core, which the user can write to, unless Ansible searches it after the copy in use.
		first := slices.MinFunc([]collection{used, coreCopies[0]}, func(a, b collection) int { return a.rank - b.rank })
		check.warn(bypassed, "If they should, run "+installCommand(first.path, true)+".")
	case !used.dropIn:
		check.warn(bypassed, "If they should, run `kubeplay install --drop-in` here.")
	case len(coreCopies) > 0 && coreCopies[0].version != used.version:
		check.warn("It was written for another version of "+core+", and may lack some names.", "Run "+installCommand(used.path, true)+".")
	}
}
