package file

import (
	"os"
	"os/user"
	"regexp"
	"strings"
)

var variableReference = regexp.MustCompile(`\$(\w+|\{[^}]*\})`)

// Expand expands environment variables and a leading ~, as Ansible's path type does. A variable that is not set stays as
// written.
func Expand(path string) string {
	return ExpandHome(variableReference.ReplaceAllStringFunc(path, func(reference string) string {
		if value, set := os.LookupEnv(strings.Trim(reference[1:], "{}")); set {
			return value
		}
		return reference
	}))
}

// ExpandHome replaces a leading ~ or ~user with the home directory. The path is unchanged if the user is unknown.
func ExpandHome(path string) string {
	first, _, _ := strings.Cut(path, "/")
	name, isHome := strings.CutPrefix(first, "~")
	if !isHome {
		return path
	}
	if home, err := os.UserHomeDir(); name == "" && err == nil {
		return home + path[len(first):]
	}
	account, err := user.Current()
	if name != "" {
		account, err = user.Lookup(name)
	}
	if err != nil {
		return path
	}
	return account.HomeDir + path[len(first):]
}
