package controller

import (
	"fmt"
	"regexp"
	"strconv"
)

// Version is a release of ansible-core, of Ansible 2.9 or of Python, such as "2.16.3".
type Version string

var versionPattern = regexp.MustCompile(`^(\d{1,4})\.(\d{1,4})(\.\w[\w.+-]*)?$`)

// ParseVersion takes a release as a user names it, with or without its last number.
func ParseVersion(text string) (Version, error) {
	if !versionPattern.MatchString(text) {
		return "", fmt.Errorf("%q is not a version such as 2.16", text)
	}
	return Version(text), nil
}

// Series gives the first two numbers, or zeros for what is no version.
func (v Version) Series() (major, minor int) {
	if match := versionPattern.FindStringSubmatch(string(v)); match != nil {
		major, _ = strconv.Atoi(match[1])
		minor, _ = strconv.Atoi(match[2])
	}
	return major, minor
}

// Before says whether v is older than that series. An unknown version is not.
func (v Version) Before(major, minor int) bool {
	ownMajor, ownMinor := v.Series()
	return ownMajor != 0 && (ownMajor < major || ownMajor == major && ownMinor < minor)
}
