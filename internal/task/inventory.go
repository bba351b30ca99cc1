package task

import (
	"slices"

	"kubeplay/internal/ansible"
)

// Inventory holds the variables by which a task's host chooses a cluster. They rank below the task's options, and above the environment.
type Inventory struct {
	// Kubeconfig and Context are kubeplay_kubeconfig and kubeplay_context. One that the host does not set is nil.
	Kubeconfig *Variable `json:"kubeconfig"`
	Context    *Variable `json:"context"`
	// ReportUnreachable asks for the result key unreachable if that cluster cannot be reached.
	ReportUnreachable bool `json:"report_unreachable"`
}

// Variable is the value of an Ansible variable, or else the reason why it has none. That reason fails only a task that needs the value.
type Variable struct {
	Value ansible.Value `json:"value"`
	Error string        `json:"error"`
}

// IsSet reports whether the host sets either variable.
func (i Inventory) IsSet() bool { return i.Kubeconfig != nil || i.Context != nil }

// serverOptions name a server, or hold what is valid for only one. Where the inventory chooses, the environment does not set them.
var serverOptions = []string{"host", "api_key", "username", "password", "client_cert", "client_key", "ca_cert", "validate_certs"}

// PrepareInventory notes which options the task gives itself, and must be called before they are bound.
// It returns the rules without those that would reject an environment variable that the inventory outranks.
func (t *Task) PrepareInventory(spec ansible.Spec, rules ansible.Rules) ansible.Rules {
	if !t.Inventory.IsSet() {
		return rules
	}
	t.given = map[string]bool{}
	for name, option := range spec {
		t.given[name] = !t.ArgIsUnset(name) || slices.ContainsFunc(option.Aliases, func(alias string) bool { return !t.ArgIsUnset(alias) })
	}
	isOutranked := func(option string) bool {
		switch option {
		case "kubeconfig":
			return t.Inventory.Kubeconfig != nil && !t.Gives(option)
		case "context":
			return t.Inventory.Context != nil && !t.Gives(option)
		}
		return t.IgnoresEnvironment(option)
	}
	rules.Empty = slices.Clone(rules.Empty)
	for i, rule := range rules.Empty {
		rules.Empty[i].Options = withoutNames(rule.Options, isOutranked)
	}
	rules.MutuallyExclusive = slices.Clone(rules.MutuallyExclusive)
	for i, names := range rules.MutuallyExclusive {
		rules.MutuallyExclusive[i] = withoutNames(names, isOutranked)
	}
	return rules
}

// Gives reports whether the task has a value for an option, under any of its names. It is only valid if the inventory is set.
func (t *Task) Gives(option string) bool { return t.given[option] }

// IgnoresEnvironment reports whether an option must not take its value from the environment, since that is meant for another server.
func (t *Task) IgnoresEnvironment(option string) bool {
	return t.Inventory.IsSet() && !t.ArgHasValue("host") && !t.Gives(option) && slices.Contains(serverOptions, option)
}

// inventoryNamesCluster reports whether the task goes to its host's cluster, and not to one that it names itself.
func (t *Task) inventoryNamesCluster() bool {
	if t.ArgHasValue("host") || t.Gives("context") {
		return false
	}
	return t.Inventory.Context != nil || (t.Inventory.Kubeconfig != nil && !t.Gives("kubeconfig"))
}

// markUnreachable marks a result as failed and unreachable if the task could not reach its host's cluster, and has changed nothing.
// It asks the clients, because Helm rewords the error, and continue_on_error returns none.
func (t *Task) markUnreachable(result ansible.Result) {
	if !t.Inventory.ReportUnreachable || !t.inventoryNamesCluster() || result["changed"] == true {
		return
	}
	t.mu.Lock()
	clients := slices.Clone(t.clients)
	t.mu.Unlock()
	for _, client := range clients {
		if err := client.Unreachable(); err != nil {
			t.MarkFailed(result, err)
			result["unreachable"] = true
		}
	}
}

// withoutNames returns a copy of a rule's option names, less those for which drop is true.
func withoutNames(names []string, drop func(string) bool) []string {
	return slices.DeleteFunc(slices.Clone(names), drop)
}
