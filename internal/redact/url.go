package redact

import (
	"errors"
	"net/url"
	"regexp"
	"strings"
)

const hidden = "***"

var (
	urlInText = regexp.MustCompile(`://[^\s"]*[^\s":,;]`)
	// plainHost matches an authority that cannot be the start of a login, so that an @ after it belongs to the path.
	plainHost = regexp.MustCompile(`^(|localhost|\[[\w:.]+\]|[\w-]+(\.[\w-]+)+)(:\d+)?$`)
)

// parts is a URL cut around its credentials. The parser of net/url won't do, since it ends a password at a slash.
type parts struct{ scheme, login, location, query string }

func split(address string) (p parts, isURL bool) {
	p.scheme, p.location, isURL = strings.Cut(address, "://")
	authority := p.location[:strings.IndexAny(p.location+"/", "/?#")]
	withoutDigest, _, _ := strings.Cut(p.location, "@sha256:")
	if at := strings.LastIndex(withoutDigest, "@"); at >= 0 && !plainHost.MatchString(authority) {
		p.login = p.location[:at]
		p.location = p.location[at+1:]
	}
	p.location, p.query, _ = strings.Cut(p.location, "?")
	return p, isURL
}

// URL returns an address with its user, password and query hidden. Anything that is no URL comes back as it is.
func URL(address string) string {
	p, isURL := split(address)
	if !isURL || p.login == "" && p.query == "" {
		return address
	}
	if p.login != "" {
		p.location = hidden + "@" + p.location
	}
	if p.query != "" {
		p.location += "?" + hidden
	}
	return p.scheme + "://" + p.location
}

// URLs hides the credentials of each URL in a text. A URL ends at a space or a double quote, so use URL for one
// that a user wrote.
func URLs(text string) string { return urlInText.ReplaceAllStringFunc(text, URL) }

// Secrets returns an address's credentials, in each form in which a library's error may quote them.
func Secrets(address string) []string {
	p, isURL := split(address)
	if !isURL || strings.ContainsAny(p.scheme, " \n") {
		return nil
	}
	user, secret, hasPassword := strings.Cut(p.login, ":")
	if !hasPassword && !strings.HasSuffix(p.scheme, "ssh") {
		secret = user
	}
	decoded, _ := url.PathUnescape(secret)
	// A parser takes what stands before a slash for a host or a port, and quotes that alone.
	return append(strings.FieldsFunc(secret, func(r rune) bool { return strings.ContainsRune("/?#", r) }), secret, decoded, p.query)
}

// Check refuses a URL that cannot be parsed, which a library would quote in pieces.
func Check(address string) error {
	if _, err := url.Parse(address); err != nil && strings.Contains(address, "://") {
		return errors.New("the URL is malformed; percent-encode special characters, also in a password")
	}
	return nil
}

// Error returns err with the credentials of the addresses, and of any other URL, hidden.
func Error(err error, addresses ...string) error {
	text := err.Error()
	for _, address := range addresses {
		if p, _ := split(address); p.query != "" {
			text = strings.ReplaceAll(text, "?"+p.query, "?"+hidden)
		}
	}
	text = URLs(text)
	if text != err.Error() {
		return errors.New(text)
	}
	return err
}
