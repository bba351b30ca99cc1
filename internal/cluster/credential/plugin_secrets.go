package credential

import (
	"os"
	"regexp"
	"strings"
)

const masked = "********"

// secretName matches the flags and variables that hold a secret, but not --token-cache-dir or TOKEN_FILE.
var secretName = regexp.MustCompile(`(?i)(secret|password|passwd|passphrase|token|(api|access|private)[-_]?key)$`)

// Secrets returns the values of the plugin's arguments and environment variables, inherited ones included, whose names suggest
// a secret.
func (p Plugin) Secrets() []string {
	secrets := inheritedSecrets()
	for _, variable := range p.Config.Env {
		if secretName.MatchString(variable.Name) {
			secrets = append(secrets, variable.Value)
		}
	}
	args := p.Config.Args
	for i, arg := range args {
		name, value, joined := strings.Cut(arg, "=")
		switch {
		case !secretName.MatchString(name):
		case joined:
			secrets = append(secrets, value)
		case strings.HasPrefix(name, "-") && i+1 < len(args) && !strings.HasPrefix(args[i+1], "--"):
			secrets = append(secrets, args[i+1])
		}
	}
	return secrets
}

// inheritedSecrets returns the values of this process's secret variables, which a plugin may echo. It skips values as short as
// "false", which are switches rather than secrets.
func inheritedSecrets() []string {
	var secrets []string
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); secretName.MatchString(name) && len(value) > len("false") {
			secrets = append(secrets, value)
		}
	}
	return secrets
}

// mask replaces each of the plugin's Secrets in text.
func (p Plugin) mask(text string) string {
	for _, secret := range p.Secrets() {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, masked)
		}
	}
	return text
}
