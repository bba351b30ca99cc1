package transfer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"kubeplay/internal/base/notice"
)

// The messages of GNU tar and busybox tar that need not fail a copy. The group is the path. GNU tar starts each with its argv[0].
var (
	tarVanished = regexp.MustCompile(`^\S*tar: (?:can't open ')?(\./.+?)'?: ` +
		`(?:File removed before we read it|(?:Cannot \w+: |cannot read link: )?No such file or directory)$`)
	tarLostAndFound = regexp.MustCompile(`^\S*tar: (\.(?:/.+)?/lost\+found): (?:Cannot open: )?Permission denied$`)
	tarChanged      = regexp.MustCompile(`^\S*tar: (\..*): file changed as we read it$`)
	tarIgnorable    = regexp.MustCompile(`^\S*tar: (?:\./.+: socket ignored|` +
		`Exiting with failure status due to previous errors|error exit delayed from previous errors)$`)
)

// errDirectoryVanished makes the copy start again: the directory may only have been renamed, and its files still be there.
var errDirectoryVanished = errors.New("a directory vanished while it was read; stop what moves or removes it, and run the task again")

// tarReport holds the messages of a failed tar, by kind. Paths are relative to the archived directory.
type tarReport struct {
	vanished     []string
	lostAndFound []string
	changed      []string
	// failures holds every other message.
	failures []string
}

// parseTarReport classifies each line of tar's stderr, and drops those that say nothing of a file's content.
func parseTarReport(stderr string) tarReport {
	var report tarReport
	for line := range strings.SplitSeq(strings.TrimSpace(stderr), "\n") {
		switch {
		case tarVanished.MatchString(line):
			report.vanished = append(report.vanished, pathIn(tarVanished, line))
		case tarLostAndFound.MatchString(line):
			report.lostAndFound = append(report.lostAndFound, pathIn(tarLostAndFound, line))
		case tarChanged.MatchString(line):
			report.changed = append(report.changed, pathIn(tarChanged, line))
		case !tarIgnorable.MatchString(line):
			report.failures = append(report.failures, line)
		}
	}
	return report
}

var tarEscape = regexp.MustCompile(`\\(?:[0-7]{3}|.)`)

// pathIn returns the path that a message names, without GNU tar's backslash escapes.
func pathIn(message *regexp.Regexp, line string) string {
	escaped := message.FindStringSubmatch(line)[1]
	return path.Clean(tarEscape.ReplaceAllStringFunc(escaped, func(escape string) string {
		plain, _ := strconv.Unquote(`"` + escape + `"`)
		return cmp.Or(plain, escape[1:])
	}))
}

// acceptSkipped returns nil, and warns, if tar failed only because files vanished or a lost+found directory is unreadable.
// Otherwise it returns the cause.
func (r *remote) acceptSkipped(ctx context.Context, directory string, failed *exitError, stderr string) error {
	// tar exits with 1 or 2 when it has gone on past an error.
	if failed.code > 2 || strings.TrimSpace(stderr) == "" {
		return failed
	}
	report := parseTarReport(strings.ToValidUTF8(stderr, "\uFFFD"))
	if len(report.failures) > 0 {
		return errors.New("not every file could be read; fix the cause, or copy a narrower path" +
			notice.FormatList("Errors", report.failures))
	}
	if len(report.vanished)+len(report.lostAndFound)+len(report.changed) == 0 {
		return failed
	}
	if err := r.confirmHarmless(ctx, directory, report); err != nil {
		return err
	}
	if err := r.confirmParentsRemain(ctx, directory, report.vanished); err != nil {
		return err
	}
	for _, name := range report.lostAndFound {
		notice.Warn(ctx, "What %s holds was left out, since the container's user may not read it.", name)
	}
	if len(report.vanished) > 0 {
		notice.Warn(ctx, "Some files vanished during the copy, and were left out.%s", notice.FormatList("Files", report.vanished))
	}
	return nil
}

// confirmParentsRemain returns errDirectoryVanished if a file vanished together with its directory.
func (r *remote) confirmParentsRemain(ctx context.Context, directory string, vanished []string) error {
	if len(vanished) == 0 {
		return nil
	}
	parents := make([]string, len(vanished))
	for i, name := range vanished {
		parents[i] = childPath(directory, path.Dir(name))
	}
	slices.Sort(parents)
	found, err := r.stat(ctx, true, slices.Compact(parents)...)
	if err == nil && slices.ContainsFunc(found, func(entry Entry) bool { return entry.Kind != Directory }) {
		return errDirectoryVanished
	}
	return err
}

// confirmHarmless checks the paths for which tar's message is the same for a file and a directory. An unreadable lost+found must
// be a directory. A path that changed must be a directory, which changes whenever a file in it vanishes, or a file that
// was removed while tar had it open.
func (r *remote) confirmHarmless(ctx context.Context, directory string, report tarReport) error {
	names := slices.Concat(report.lostAndFound, report.changed)
	if len(names) == 0 {
		return nil
	}
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = childPath(directory, name)
	}
	found, err := r.stat(ctx, true, paths...)
	if err != nil {
		return err
	}
	for i, entry := range found {
		switch {
		case entry.Kind == Directory:
		case i < len(report.lostAndFound):
			return fmt.Errorf("%s cannot be read: Permission denied; fix its mode, or copy a narrower path", names[i])
		case entry.Kind != Absent:
			return fmt.Errorf("%s changed while it was read; stop what writes to it, and run the task again", names[i])
		}
	}
	return nil
}
