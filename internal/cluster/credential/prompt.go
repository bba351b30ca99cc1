package credential

import (
	"context"
	"regexp"
	"strings"
	"time"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/base/parallel"
)

// promptDelay is how long a plugin must keep running after it has written a line, for that line to be shown.
const promptDelay = time.Second

// showPrompt polls a plugin's stderr until ctx ends, and shows each new line once, so that the user can follow a device-code
// login. Nothing is shown for a plugin that exits within promptDelay.
func (p Plugin) showPrompt(ctx context.Context, stderr func() string) {
	var previous string
	shown := map[string]bool{}
	for parallel.Sleep(ctx, promptDelay) == nil {
		// A plugin may redraw its line, or add dots to it while it waits.
		current := progressDots.ReplaceAllString(strings.ReplaceAll(stderr(), "\r", "\n"), "")
		complete := previous
		if current != previous {
			// The last line is still being written, and half a secret cannot be masked.
			complete = previous[:strings.LastIndexByte(previous, '\n')+1]
		}
		previous = current
		for line := range strings.Lines(p.maskPrompt(complete)) {
			line = strings.TrimRight(line, " \t\r\n")
			if line != "" && !shown[line] && !shellTrace.MatchString(line) {
				shown[line] = true
				notice.Prompt(ctx, p.Config.Command+": "+line)
			}
		}
	}
}

var (
	progressDots = regexp.MustCompile(`(?m) ?\.(?: ?\.)+ ?$`)
	// shellTrace matches a line of `set -x`, which is not a prompt and may hold any of a script's secrets.
	shellTrace = regexp.MustCompile(`^\++ `)
	// labelledPassword matches the rest of the line, since a password may hold spaces.
	labelledPassword = regexp.MustCompile(`(?i)(\b(?:password|passwd|passphrase|pwd)[ \t]*:[ \t]+)\S.*`)
	// secretArgument matches the value of a flag, as in a command that is logged.
	secretArgument = regexp.MustCompile(`(?i)(\s(?:--?[\w-]*(?:secret|password|passwd|token|key)|-u|--user|-p)[ \t]+)` +
		`(?:"[^"]*"|'[^']*'|\S+)`)
	// authorizationCode matches an OAuth code in a URL, but not the short code of a device login.
	authorizationCode = regexp.MustCompile(`([?&]code=)[^\s"'&]{16,}`)
	colorCode         = regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]`)
	// labelledSecret matches a value that follows a secret's name, as in JSON, a form, a header or a shell's trace.
	labelledSecret = regexp.MustCompile(`(?i)((?:secret|password|passwd|passphrase|pwd|token|signature|device_code|` +
		`(?:api|access|private)[-_]?key|keydata)\\?["']?[ \t]*[:=][ \t]*\\?["']?|` +
		`[?&](?:key|sig|\w*credential)=|\b(?:bearer|authorization: basic)[ \t]+)[^\s"'&]+`)
	privateKey = regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|\z)`)
	urlLogin   = regexp.MustCompile(`://[^\s/]*@`)
	jwt        = regexp.MustCompile(`eyJ[\w-]+\.[\w.-]+`)
	// urlOrOpaque matches a URL, or a word that is long enough to be a token.
	urlOrOpaque = regexp.MustCompile(`https?://\S+|[\w+/=.~-]{20,}`)
)

// maskPrompt masks the plugin's known secrets in text, and also anything that looks like a credential, because the one that
// the plugin is fetching is not known yet. A URL keeps the rest of its query, which a login needs.
func (p Plugin) maskPrompt(text string) string {
	text = p.mask(strings.ToValidUTF8(colorCode.ReplaceAllString(text, ""), "?"))
	text = privateKey.ReplaceAllString(text, masked)
	text = labelledPassword.ReplaceAllString(text, "${1}"+masked)
	text = secretArgument.ReplaceAllString(text, "${1}"+masked)
	text = authorizationCode.ReplaceAllString(text, "${1}"+masked)
	text = labelledSecret.ReplaceAllString(text, "${1}"+masked)
	text = urlLogin.ReplaceAllString(text, "://"+masked+"@")
	text = jwt.ReplaceAllString(text, masked)
	return urlOrOpaque.ReplaceAllStringFunc(text, func(word string) string {
		if strings.Contains(word, "://") || !strings.ContainsAny(word, "0123456789") {
			return word
		}
		return masked
	})
}
