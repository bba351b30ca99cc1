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

// An env file also holds names and comments, and may be UTF-16.
const maxEnvFileSize = 4 * maxSize

// File is a file, or a folder of files.
type File struct {
	// Key is the file's name if empty.
	Key  string
	Path string
}

// ParseFile reads PATH or KEY=PATH. No key holds a slash, so an = after one belongs to the path.
func ParseFile(text string) (File, error) {
	key, path, named := strings.Cut(text, "=")
	if !named || strings.Contains(key, "/") {
		key = ""
		path = text
		named = false
	}
	if path == "" || named && key == "" {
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
	// Decrypted gives the plain text of a vaulted file.
	Decrypted func(path string) (text []byte, vaulted bool)
}

// Values holds the content of each key.
type Values map[string][]byte

// Read gathers the values, and names the folders and env files that gave none. Its errors and warnings quote no value.
func (s Sources) Read(ctx context.Context) (_ Values, empty []string, err error) {
	r := reader{decrypted: s.Decrypted, values: Values{}, origins: map[string]string{}}
	gather := func(option, path string, add func() error) {
		if err != nil {
			return
		}
		before := len(r.values)
		err = add()
		if err != nil {
			err = fmt.Errorf("%s: %w", option, err)
		} else if len(r.values) == before {
			empty = append(empty, option+": "+path)
		}
	}
	for _, file := range s.Files {
		gather("files", file.Path, func() error { return r.addPath(ctx, file) })
	}
	if s.Directory != "" {
		gather("directory", s.Directory, func() error { return r.addFolder(ctx, s.Directory) })
	}
	for _, path := range s.EnvFiles {
		gather("env_files", path, func() error { return r.addEnvFile(ctx, path) })
	}
	if err != nil {
		return nil, nil, err
	}
	for _, key := range slices.Sorted(maps.Keys(s.Literals)) {
		if err := r.add(key, []byte(s.Literals[key]), "literals"); err != nil {
			return nil, nil, err
		}
	}
	return r.values, empty, nil
}

type reader struct {
	decrypted func(path string) ([]byte, bool)
	values    Values
	origins   map[string]string
	size      int
}

func (r *reader) add(key string, value []byte, origin string) error {
	if len(validation.IsConfigMapKey(key)) > 0 {
		return fmt.Errorf("%s: %q is not a valid key: use at most 253 letters, digits, '-', '_' and '.'; KEY=PATH in files gives a file another key", origin, key)
	}
	if first, taken := r.origins[key]; taken {
		return fmt.Errorf("the key %q comes from both %s and %s; rename or drop one", key, first, origin)
	}
	r.size += len(value)
	if r.size > maxSize {
		return fmt.Errorf("%s: the key %q takes the values past 1 MiB (%d bytes), the most that a ConfigMap or Secret holds; split them over several, or use a volume",
			origin, key, maxSize)
	}
	r.values[key] = value
	r.origins[key] = origin
	return nil
}

func (r *reader) addPath(ctx context.Context, file File) error {
	if info, err := os.Stat(file.Path); err == nil && info.IsDir() {
		if file.Key != "" {
			return fmt.Errorf("%s is a folder, whose files are keys by their own names; drop %q", file.Path, file.Key+"=")
		}
		return r.addFolder(ctx, file.Path)
	}
	if file.Key == "" {
		file.Key = filepath.Base(file.Path)
	}
	return r.addFile(file)
}

func (r *reader) addFile(file File) error {
	content, err := r.content(file.Path, maxSize)
	if err != nil {
		return err
	}
	return r.add(file.Key, content, file.Path)
}

func (r *reader) addFolder(ctx context.Context, folder string) error {
	if info, err := os.Stat(folder); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is not a folder; name it in files", folder)
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return explained(folder, err)
	}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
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

// content stops reading one byte past the limit.
func (r *reader) content(path string, limit int64) ([]byte, error) {
	if text, vaulted := r.decrypted(path); vaulted {
		return text, nil
	}
	// Opening a pipe could wait for ever.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, explained(path, err)
	}
	defer func() { _ = file.Close() }()
	content, err := io.ReadAll(io.LimitReader(file, limit+1))
	if bytes.HasPrefix(content, []byte("$ANSIBLE_VAULT;")) {
		return nil, fmt.Errorf("%s is vaulted, and only files that Ansible finds on the controller are decrypted; "+
			"run the task on localhost with no variable in the path, or pass the text in literals", path)
	}
	return content, err
}

func explained(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("Could not find or access '%s': it is searched in the role's files folder and beside the playbook, but for a task on a remote host it is a path there", path)
	}
	return err
}
