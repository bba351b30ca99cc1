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

// remote runs the scripts in a container, and remembers what they showed of its image.
type remote struct {
	pod.Container
	// process is set if Container is a debug container. It is the /proc directory of one of the target's processes.
	process string
	// umask and tools are set by stat. tools holds those of sha256sum, tar, mv and rm that the image has.
	umask Mode
	tools map[string]bool
}

var (
	errTruncatedResponse = errors.New("the container's response was truncated")
	errNoTar             = errors.New("the image has no tar, which copying a directory needs: copy its files one by one")
)

// stat returns an Entry for each path in the container. It also updates umask and tools.
func (r *remote) stat(ctx context.Context, followLinks bool, paths ...string) ([]Entry, error) {
	statScript := script{name: "stat"}
	if followLinks {
		statScript.args = []string{"-L"}
	}
	response, err := r.query(ctx, statScript, paths)
	if err != nil {
		return nil, err
	}
	return r.parseStat(response, len(paths))
}

// query runs a read-only script with the paths on its stdin, and returns its stdout. It retries after a lost connection.
func (r *remote) query(ctx context.Context, s script, paths []string) (string, error) {
	var response pod.Capture
	s.watchesStdin = true
	err := withRetries(func() error {
		response = pod.Capture{}
		s.stdin = pathLines(paths)
		s.stdout = &response
		_, err := s.run(ctx, r.Container)
		return err
	})
	return response.Take(), err
}

// kindLetters maps the first letter of a record of scripts/stat.sh to its Kind.
var kindLetters = map[byte]Kind{'n': Absent, 'f': File, 'd': Directory, 'l': Link, 'o': Special}

// parseStat parses the output of scripts/stat.sh for count paths, and sets umask and tools from it.
func (r *remote) parseStat(response string, count int) ([]Entry, error) {
	response, whole := strings.CutSuffix(response, "\x00")
	var entries []Entry
	var stats []string
	r.tools = map[string]bool{}
	for record := range strings.SplitSeq(response, "\x00") {
		if record == "" {
			return nil, errTruncatedResponse
		}
		letter := record[0]
		text := strings.TrimSuffix(record[1:], "\n")
		switch letter {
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
		return nil, errTruncatedResponse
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

// checksums returns the SHA-256 of each file in the container. If the image has no sha256sum, it downloads and hashes them here.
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
	response, err := r.query(ctx, script{name: "checksums"}, paths)
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(response) {
		sum, _, _ := strings.Cut(line, " ")
		sums = append(sums, sum)
	}
	if len(sums) != len(paths) {
		return nil, errTruncatedResponse
	}
	return sums, nil
}

// checksum returns the SHA-256, in hex, of what open gives.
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

// mayEqual reports whether two entries are readable files that may have the same content, so that it must be compared.
func mayEqual(a, b Entry) bool {
	return a.Kind == File && b.Kind == File && !a.unreadable && !b.unreadable &&
		(a.Size == b.Size || a.Size == Unknown || b.Size == Unknown)
}
