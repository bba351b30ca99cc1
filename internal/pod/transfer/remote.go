package transfer

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"kubeplay/internal/pod"
)

// remote is a container's file system, and what the last survey showed of its image.
type remote struct {
	pod.Container
	// process is set if the container is only beside the one whose files are meant.
	process string
	umask   Mode
	tools   map[string]bool
}

var (
	errShortAnswer = errors.New("the container's answer was cut short")
	errNoTar       = errors.New("the image has no tar, which copying a folder needs: copy its files one by one")
)

// survey returns an entry for each path.
func (r *remote) survey(ctx context.Context, followLinks bool, paths ...string) ([]Entry, error) {
	look := script{name: "survey"}
	if followLinks {
		look.args = []string{"-L"}
	}
	answer, err := r.ask(ctx, look, paths)
	if err != nil {
		return nil, err
	}
	return r.parseSurvey(answer, len(paths))
}

// ask returns what a script that only reads says about the paths.
func (r *remote) ask(ctx context.Context, question script, paths []string) (string, error) {
	var answer pod.Capture
	question.watchesStdin = true
	err := withRetries(func() error {
		answer = pod.Capture{}
		question.stdin = pathLines(paths)
		question.stdout = &answer
		_, err := question.run(ctx, r.Container)
		return err
	})
	return answer.Take(), err
}

var kindLetters = map[byte]Kind{'n': Absent, 'f': File, 'd': Directory, 'l': Link, 'o': Special}

func (r *remote) parseSurvey(answer string, count int) ([]Entry, error) {
	answer, whole := strings.CutSuffix(answer, "\x00")
	var entries []Entry
	var stats []string
	r.tools = map[string]bool{}
	for record := range strings.SplitSeq(answer, "\x00") {
		if record == "" {
			return nil, errShortAnswer
		}
		switch letter, text := record[0], strings.TrimSuffix(record[1:], "\n"); letter {
		case 'm':
			if _, err := fmt.Sscanf(text, "%o", &r.umask); err != nil {
				return nil, fmt.Errorf("the container's umask is %q", text)
			}
		case 't':
			r.tools[text] = true
		case 's':
			stats = append(stats, strings.Split(text, "\n")...)
		case 'l':
			entries = append(entries, Entry{Kind: Link, Mode: Unknown, Target: text})
		default:
			entries = append(entries, Entry{Kind: kindLetters[letter], Mode: Unknown, Size: Unknown, unreadable: text != ""})
		}
	}
	if !whole || len(entries) != count {
		return nil, errShortAnswer
	}
	for i := range entries {
		if entries[i].Kind != Absent && len(stats) > 0 {
			if _, err := fmt.Sscanf(stats[0], "%o %d", &entries[i].Mode, &entries[i].Size); err != nil {
				return nil, fmt.Errorf("the container's stat printed %s", strconv.Quote(stats[0]))
			}
			stats = stats[1:]
		}
	}
	return entries, nil
}

// checksums reads the files back if the image has no tool.
func (r *remote) checksums(ctx context.Context, paths ...string) ([]string, error) {
	var sums []string
	if !r.tools["sha256sum"] || len(paths) == 0 {
		for _, path := range paths {
			hash := sha256.New()
			err := withRetries(func() error {
				hash.Reset()
				return readRemote(ctx, r.Container, path, hash)
			})
			if err != nil {
				return nil, err
			}
			sums = append(sums, hex.EncodeToString(hash.Sum(nil)))
		}
		return sums, nil
	}
	answer, err := r.ask(ctx, script{name: "checksums"}, paths)
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(answer) {
		sum, _, _ := strings.Cut(line, " ")
		sums = append(sums, sum)
	}
	if len(sums) != len(paths) {
		return nil, errShortAnswer
	}
	return sums, nil
}

func checksum(open func() (io.ReadCloser, error)) (string, error) {
	file, err := open()
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), err
}

// mayEqual says whether two files need their checksums compared.
func mayEqual(a, b Entry) bool {
	return a.Kind == File && b.Kind == File && !a.unreadable && !b.unreadable &&
		(a.Size == b.Size || a.Size == Unknown || b.Size == Unknown)
}
