package file

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// Source is an open file of any size, which several readers may read at once.
type Source struct {
	file   *os.File
	opened fs.FileInfo
}

// OpenSource opens a regular file. The caller must call Close.
func OpenSource(path string) (*Source, error) {
	file, err := openRegular(path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Source{file: file, opened: info}, nil
}

// Size returns the size that the file had when it was opened.
func (s *Source) Size() int64 { return s.opened.Size() }

// ReadAt implements io.ReaderAt. At the end of a file that has changed since it was opened, it returns an error instead of
// io.EOF, so that a partial read is never taken for the whole file.
func (s *Source) ReadAt(buffer []byte, offset int64) (int, error) {
	count, err := s.file.ReadAt(buffer, offset)
	if !errors.Is(err, io.EOF) || !s.opened.Mode().IsRegular() {
		return count, err
	}
	now, err := s.file.Stat()
	if err != nil {
		return 0, err
	}
	if now.Size() != s.opened.Size() || !now.ModTime().Equal(s.opened.ModTime()) {
		return 0, fmt.Errorf("%s changed while it was read; wait until it is complete", s.file.Name())
	}
	return count, io.EOF
}

// Close closes the file.
func (s *Source) Close() { _ = s.file.Close() }
