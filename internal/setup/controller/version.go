package controller

import (
	"fmt"
	"regexp"
	"strconv"
)

// Version is a release of ansible-core, of Ansible 2.9 or of Python, such as "2.16.3".
type Version string

var versionPattern = regexp.MustCompile(`^(\d{1,4})\.(\d{1,4})(\.\w[\w.+-]*)?$`)

// ParseVersion validates a version that a user gave. The patch number is optional.
func ParseVersion(text string) (Version, error) {
	if !versionPattern.MatchString(text) {
		return "", fmt.Errorf("%q is not a version such as 2.16", text)
	}
	return Version(text), nil
}

// Series returns the major and minor numbers. Both are zero if v is not a valid version.
func (v Version) Series() (major, minor int) {
	if match := versionPattern.FindStringSubmatch(string(v)); match != nil {
		major, _ = strconv.Atoi(match[1])
		minor, _ = strconv.Atoi(match[2])
	}
	return major, minor
}

// Before reports whether v is older than major.minor. It is false for an unknown version.
func (v Version) Before(major, minor int) bool {
	ownMajor, ownMinor := v.Series()
	return ownMajor != 0 && (ownMajor < major || ownMajor == major && ownMinor < minor)
}
