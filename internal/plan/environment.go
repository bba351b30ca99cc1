package plan

import (
	"slices"
	"strings"

	"kubeplay/internal/setup/controller"
)

// Callback is the name of the callback that collects a plan.
const Callback = "kubeplay.core.summary"

// Environment returns the variables that make ansible-playbook write a report to reportPath, with diffs if the outputs show them.
// They keep the callbacks and the result format that the user has chosen.
func Environment(user controller.Callbacks, outputs Outputs, reportPath string) []string {
	callbacks := slices.DeleteFunc(slices.Clone(user.Enabled), func(name string) bool { return name == Callback })
	variables := []string{
		"KUBEPLAY_PLAN=1",
		"KUBEPLAY_PLAN_REPORT=" + reportPath,
		user.Variable + "=" + strings.Join(append(callbacks, Callback), ","),
	}
	if outputs.Markdown != "" {
		variables = append(variables, "KUBEPLAY_PLAN_DIFFS=1")
	}
	if user.ResultFormat == "" {
		variables = append(variables, "ANSIBLE_CALLBACK_RESULT_FORMAT=yaml")
	}
	return variables
}
