package task

import (
	"slices"

	"kubeplay/internal/ansible"
	"kubeplay/internal/pod/forward"
	"kubeplay/internal/predict/journal"
	"kubeplay/internal/prune"
)

// Request asks for one run of a module, or for one call of another plugin.
type Request struct {
	// Module is the name of the module or the call.
	Module string
	// Args holds the arguments as the playbook spelled them, without defaults. For a module it is a map[string]any, or nil.
	Args      any
	CheckMode bool
	Diff      bool
	// TextDiff is set if the result's diff is only printed. Its two states are then YAML text, and not mappings.
	TextDiff bool
	// Plan is set if the task runs under `kubeplay plan`.
	Plan bool
	// Registered is set if the playbook keeps the result with `register`.
	Registered bool
	// Files holds the plain text of the vaulted files that the arguments name, by absolute path.
	Files map[string][]byte
	// Stdin is the input of a connection's command. It is not among the Args, which are decoded twice, since it may be large.
	Stdin []byte
	// Templates holds what Ansible rendered from the `template` option.
	Templates []Template
	// Inventory holds the host's variables that choose a cluster.
	Inventory Inventory
	// Siblings is set for a task with prune that has several loop items or hosts.
	Siblings prune.Siblings
	// Predictions is set for a task in check mode, in a run that was started with --check.
	Predictions *journal.Input
	// Run is set for a task that opens or closes a port-forward.
	Run forward.Run
	// OnProgress, OnPrompt and OnTrace, if set, receive the lines that the task prints while it runs, with secrets masked.
	OnProgress, OnPrompt, OnTrace func(line string)
	// OnForward receives each port-forward that the task has opened, and must serve it. k8s_port_forward needs it to be set.
	OnForward func(*forward.Forward)
}

// Template is one template that Ansible has rendered.
type Template struct {
	Path   string
	Output ansible.Value
	// Blank is set if the template's own file is empty.
	Blank bool
}

// args returns the arguments by name. It is nil if they are not a mapping.
func (r *Request) args() map[string]any {
	args, _ := r.Args.(map[string]any)
	return args
}

// ArgIsPresent reports whether the playbook gave an argument of that name, even if it is empty or null.
func (r *Request) ArgIsPresent(name string) bool {
	_, present := r.args()[name]
	return present
}

// ArgIsEmpty reports whether the playbook gave the argument as an empty string.
// It is for options whose emptiness an ansible.EmptyRule cannot decide on, such as when that depends on the cluster.
func (r *Request) ArgIsEmpty(name string) bool {
	return r.args()[name] == ""
}

// ArgIsNull reports whether the playbook gave one of the arguments as an explicit null.
func (r *Request) ArgIsNull(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return r.ArgIsPresent(name) && r.args()[name] == nil
	})
}

// ArgIsUnset reports whether the argument is missing or null, so that the option has its fallback or its default.
func (r *Request) ArgIsUnset(name string) bool {
	return r.args()[name] == nil
}

// ArgHasValue reports whether the playbook gave one of the arguments a value that is neither empty nor false.
func (r *Request) ArgHasValue(names ...string) bool {
	return ansible.Values(r.args()).Any(names...)
}
