// Package doctor finds out what a playbook run from this directory would use, and what would stop it. It writes nothing.
package doctor

import (
	"context"
	"regexp"
	"slices"

	"kubeplay/internal/base/parallel"
	"kubeplay/internal/cluster"
)

// Mask collects secret values, and hides them in messages.
type Mask interface {
	HideInMessages(secrets ...string)
	Message(text string) string
}

// Options configures Examine.
type Options struct {
	// Build is the version and the build ID of this binary.
	Build string
	// Access reads the options for reaching the cluster, as a task would.
	Access func(context.Context) (cluster.Options, error)
	// Namespace is where permissions are checked. It defaults to the context's namespace.
	Namespace string
	Mask      Mask
}

// jwtPattern matches a JSON Web Token. A failing credential plugin may print one that the mask has never seen.
var jwtPattern = regexp.MustCompile(`eyJ[\w-]+\.[\w-]+\.[\w-]*`)

// Examine runs the checks of Ansible and of the cluster concurrently, and returns their report with secrets masked.
// A check is skipped if one that it depends on has failed.
func Examine(ctx context.Context, o Options) Report {
	parts := []func(context.Context, Options) checklist{examineAnsible, examineCluster}
	found := make([]checklist, len(parts))
	parallel.Each(len(parts), len(parts), func(i int) { found[i] = parts[i](ctx, o) })

	report := Report{OK: true, Checks: slices.Concat(found...)}
	for i := range report.Checks {
		check := &report.Checks[i]
		report.OK = report.OK && check.Status != Problem
		for _, text := range []*string{&check.Value, &check.Detail, &check.Remedy} {
			*text = jwtPattern.ReplaceAllString(o.Mask.Message(*text), "********")
		}
	}
	return report
}
