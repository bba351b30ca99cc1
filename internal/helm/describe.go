package helm

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	release "helm.sh/helm/v4/pkg/release/v1"
)

// Listing returns the fields that `helm list` shows for a release.
func Listing(r *Release) map[string]any {
	return map[string]any{
		"name":        r.Name,
		"namespace":   r.Namespace,
		"revision":    strconv.Itoa(r.Version),
		"updated":     r.Info.LastDeployed.Round(0).String(),
		"status":      r.Info.Status.String(),
		"chart":       r.Chart.Metadata.Name + "-" + r.Chart.Metadata.Version,
		"app_version": r.Chart.Metadata.AppVersion,
	}
}

// Summary returns the Listing, and the release's values as `helm get values` shows them.
func Summary(r *Release) map[string]any {
	values := r.Config
	if values == nil {
		values = map[string]any{}
	}
	summary := Listing(r)
	summary["values"] = values
	summary["release_values"] = values
	return summary
}

// Report returns the text that the helm command prints after it has deployed a release.
func Report(r *Release) string {
	report := fmt.Sprintf("NAME: %s\nLAST DEPLOYED: %s\nNAMESPACE: %s\nSTATUS: %s\nREVISION: %d\n",
		r.Name, r.Info.LastDeployed.Format(time.ANSIC), r.Namespace, r.Info.Status, r.Version)
	if !slices.ContainsFunc(r.Hooks, func(hook *release.Hook) bool { return slices.Contains(hook.Events, release.HookTest) }) {
		report += "TEST SUITE: None\n"
	}
	if notes := strings.TrimSpace(r.Info.Notes); notes != "" {
		report += "NOTES:\n" + notes + "\n"
	}
	return report
}
