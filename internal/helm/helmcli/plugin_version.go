package helmcli

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"kubeplay/internal/base/child"
)

// shortestCommit is the length of the shortest abbreviation of a commit that git accepts.
const shortestCommit = 4

// matchesVersion reports whether the plugin is what `helm plugin install --version` means by requested: a version,
// a constraint such as ^3.1, or a git tag, branch or commit. Every plugin matches the empty string.
func (p Plugin) matchesVersion(ctx context.Context, requested string) bool {
	if requested == "" || satisfies(p.Version, requested) {
		return true
	}
	// A tag need not agree with the version in plugin.yaml.
	git := child.Command{Path: "git", Arguments: []string{"--git-dir", filepath.Join(p.Directory, ".git"), "log", "-1", "--format=%H, %D"}}
	output, _ := git.Run(ctx) // If the plugin is not a git checkout, the output is empty.
	commit, refs, _ := strings.Cut(strings.TrimSpace(output.Stdout), ",")
	if len(requested) >= shortestCommit && strings.HasPrefix(commit, requested) {
		return true
	}
	names := strings.FieldsFunc(refs, func(r rune) bool { return r == ',' || r == ' ' })
	return slices.ContainsFunc(names, func(ref string) bool {
		return satisfies(strings.TrimPrefix(ref, "origin/"), requested)
	})
}

// satisfies reports whether version equals requested, or meets it as a semver constraint.
func satisfies(version, requested string) bool {
	if version == requested {
		return true
	}
	constraint, err := semver.NewConstraint(requested)
	if err != nil {
		return false
	}
	parsed, err := semver.NewVersion(version)
	return err == nil && constraint.Check(parsed)
}
