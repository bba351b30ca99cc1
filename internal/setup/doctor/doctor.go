// Package doctor finds out what a playbook run from this folder would use, and what would stop it. It writes nothing.
package doctor

import (
	"context"
	"regexp"
	"slices"

	"kubeplay/internal/base/parallel"
	"kubeplay/internal/cluster"
)

// Mask learns secrets, and hides them in a text.
type Mask interface {
	HideInMessages(secrets ...string)
	Message(text string) string
}

// Options say what to examine.
type Options struct {
	// Version is this program's.
	Version string
	// Access reads the options for reaching the cluster, as a task would.
	Access func(context.Context) (cluster.Options, error)
	// Namespace, if empty, is the context's.
	Namespace string
	Mask      Mask
}

// jwt matches a token that a failing plugin printed, and that the mask has therefore never learnt.
var jwt = regexp.MustCompile(`eyJ[\w-]+\.[\w-]+\.[\w-]*`)

// Examine runs every check whose ground is sound.
func Examine(ctx context.Context, o Options) Report {
	parts := []func(context.Context, Options) checklist{examineAnsible, examineCluster}
	found := make([]checklist, len(parts))
	parallel.Each(len(parts), len(parts), func(i int) { found[i] = parts[i](ctx, o) })

	report := Report{OK: true, Checks: slices.Concat(found...)}
	for i := range report.Checks {
		check := &report.Checks[i]
		report.OK = report.OK && check.Status != Problem
		for _, text := range []*string{&check.Value, &check.Detail, &check.Remedy} {
			*text = jwt.ReplaceAllString(o.Mask.Message(*text), "********")
		}
	}
	return report
}
