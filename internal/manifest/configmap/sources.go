// Package configmap makes a ConfigMap or Secret from files and literals, by the rules of `kubectl create`.
package configmap

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"kubeplay/internal/base/notice"
)

// maxSize is the server's limit on the sum of the values, for both kinds.
const maxSize = corev1.MaxSecretSize

// maxEnvFileSize is larger than maxSize, since an env file also holds names and comments, and may be UTF-16.
const maxEnvFileSize = 4 * maxSize

// File is a file, or a directory of files.
type File struct {
	// Key defaults to the file's base name.
	Key  string
	Path string
}

// ParseFile parses PATH or KEY=PATH. A key cannot contain a slash, so an = after a slash is part of the path.
func ParseFile(text string) (File, error) {
	key, path, named := strings.Cut(text, "=")
	if !named || strings.Contains(key, "/") {
		key = ""
		path = text
		named = false
	}
	if path == "" || (named && key == "") {
		return File{}, fmt.Errorf("%q must be PATH or KEY=PATH", text)
	}
	return File{Key: key, Path: path}, nil
}

// Sources are where the values come from.
type Sources struct {
	Files []File
	// Directory is empty if there is none.
	Directory string
	EnvFiles  []string
	Literals  map[string]string
	// Decrypted returns the plain text of a file, if it is vaulted.
	Decrypted func(path string) (text []byte, vaulted bool)
}

// Values holds the content of each key.
type Values map[string][]byte

// Read returns the values of all the sources. empty names each directory or env file that gave none, as "option: path". Its
// errors and warnings quote no value.
func (s Sources) Read(ctx context.Context) (_ Values, empty []string, err error) {
	r := reader{decrypted: s.Decrypted, values: Values{}, origins: map[string]string{}}
	// gather runs add for one source, and records the source in empty if that adds no key.
	gather := func(option, path string, add func() error) error {
		before := len(r.values)
		if err := add(); err != nil {
			return fmt.Errorf("%s: %w", option, err)
		}
		if len(r.values) == before {
			empty = append(empty, option+": "+path)
		}
		return nil
	}
	for _, file := range s.Files {
		if err := gather("files", file.Path, func() error { return r.addPath(ctx, file) }); err != nil {
			return nil, nil, err
		}
	}
	if s.Directory != "" {
		if err := gather("directory", s.Directory, func() error { return r.addDirectory(ctx, s.Directory) }); err != nil {
			return nil, nil, err
		}
	}
	for _, path := range s.EnvFiles {
		if err := gather("env_files", path, func() error { return r.addEnvFile(ctx, path) }); err != nil {
			return nil, nil, err
		}
	}
	for _, key := range slices.Sorted(maps.Keys(s.Literals)) {
		if err := r.add(key, []byte(s.Literals[key]), "literals"); err != nil {
			return nil, nil, err
		}
	}
	return r.values, empty, nil
}

// reader accumulates the values of one call to Read.
type reader struct {
	decrypted func(path string) ([]byte, bool)
	values    Values
	// origins holds where each key came from, for the error about a duplicate.
	origins map[string]string
	// size is the total size of the values, in bytes.
	size int
}

// add stores one value. It rejects an invalid or duplicate key, and a total size above maxSize.
func (r *reader) add(key string, value []byte, origin string) error {
	if len(validation.IsConfigMapKey(key)) > 0 {
		return fmt.Errorf("%s: %q is not a valid key: use at most 253 letters, digits, '-', '_' and '.'; "+
			"KEY=PATH in files gives a file another key", origin, key)
	}
	if first, taken := r.origins[key]; taken {
		return fmt.Errorf("the key %q comes from both %s and %s; rename or drop one", key, first, origin)
	}
	r.size += len(value)
	if r.size > maxSize {
		return fmt.Errorf("%s: the key %q takes the values past 1 MiB (%d bytes), the most that a ConfigMap or Secret holds; "+
			"split them over several, or use a volume", origin, key, maxSize)
	}
	r.values[key] = value
	r.origins[key] = origin
	return nil
}

// addPath adds an entry of the files option, which may be a file or a directory.
func (r *reader) addPath(ctx context.Context, file File) error {
	if info, err := os.Stat(file.Path); err == nil && info.IsDir() {
		if file.Key != "" {
			return fmt.Errorf("%s is a directory, whose files are keys by their own names; drop %q", file.Path, file.Key+"=")
		}
		return r.addDirectory(ctx, file.Path)
	}
	if file.Key == "" {
		file.Key = filepath.Base(file.Path)
	}
	return r.addFile(file)
}

func (r *reader) addFile(file File) error {
	content, err := r.readFile(file.Path, maxSize)
	if err != nil {
		return err
	}
	return r.add(file.Key, content, file.Path)
}

// addDirectory adds each regular file of a directory under its own name. Like kubectl, it skips subdirectories and symbolic
// links.
func (r *reader) addDirectory(ctx context.Context, directory string) error {
	if info, err := os.Stat(directory); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is not a directory; name it in files", directory)
	}
	entries, err := os.ReadDir(directory)
	if err != nil {
		return explainMissing(directory, err)
	}
	for _, entry := range entries {
		path := filepath.Join(directory, entry.Name())
		switch {
		case entry.Type().IsRegular():
			if err := r.addFile(File{Key: entry.Name(), Path: path}); err != nil {
				return err
			}
		case entry.Type() == fs.ModeSymlink:
			notice.Warn(ctx, "%s is a link, and is left out as kubectl leaves it out. To include it, name it in files.", path)
		}
	}
	return nil
}

// readFile returns a file's content, decrypted if it is vaulted. It reads at most limit+1 bytes from disk, so the caller can
// detect an oversized file.
func (r *reader) readFile(path string, limit int64) ([]byte, error) {
	if text, vaulted := r.decrypted(path); vaulted {
		return text, nil
	}
	// Opening a pipe could wait for ever.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, explainMissing(path, err)
	}
	defer func() { _ = file.Close() }()
	content, err := io.ReadAll(io.LimitReader(file, limit+1))
	if bytes.HasPrefix(content, []byte("$ANSIBLE_VAULT;")) {
		return nil, fmt.Errorf("%s is vaulted, and only files that Ansible finds on the controller are decrypted; "+
			"run the task on localhost with no variable in the path, or pass the text in literals", path)
	}
	return content, err
}

// explainMissing replaces the error for a missing file with one that says where files are looked for.
func explainMissing(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("Could not find or access '%s': it is searched in the role's files directory and next to the playbook, "+
			"but for a task on a remote host it is a path there", path)
	}
	return err
}
