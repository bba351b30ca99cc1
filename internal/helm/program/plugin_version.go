package program

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"kubeplay/internal/base/child"
)

// shortestCommit is the fewest digits by which git takes a commit.
const shortestCommit = 4

// isAt reports whether the plugin is what `helm plugin install --version` means by wanted: a version, a constraint
// such as ^3.1, or a git tag, branch or commit. Any plugin is at the empty version.
func (p Plugin) isAt(ctx context.Context, wanted string) bool {
	if wanted == "" || satisfies(p.Version, wanted) {
		return true
	}
	// A tag need not agree with the version in plugin.yaml.
	git := child.Command{Path: "git", Arguments: []string{"--git-dir", filepath.Join(p.Directory, ".git"), "log", "-1", "--format=%H, %D"}}
	output, _ := git.Run(ctx) // A plugin that is no git checkout has no other names.
	commit, refs, _ := strings.Cut(strings.TrimSpace(output.Stdout), ",")
	if len(wanted) >= shortestCommit && strings.HasPrefix(commit, wanted) {
		return true
	}
	return slices.ContainsFunc(strings.FieldsFunc(refs, func(r rune) bool { return r == ',' || r == ' ' }), func(ref string) bool {
		return satisfies(strings.TrimPrefix(ref, "origin/"), wanted)
	})
}

func satisfies(version, wanted string) bool {
	if version == wanted {
		return true
	}
	constraint, err := semver.NewConstraint(wanted)
	if err != nil {
		return false
	}
	parsed, err := semver.NewVersion(version)
	return err == nil && constraint.Check(parsed)
}
