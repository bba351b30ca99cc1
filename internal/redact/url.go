package redact

import (
	"errors"
	"net/url"
	"regexp"
	"strings"
)

const maskedInURL = "***"

var (
	urlInText = regexp.MustCompile(`://[^\s"]*[^\s":,;]`)
	// plainHost matches an authority that cannot be the start of a user and password, so that an @ after it belongs to the path.
	plainHost = regexp.MustCompile(`^(|localhost|\[[\w:.]+\]|[\w-]+(\.[\w-]+)+)(:\d+)?$`)
)

// urlParts is a URL split around the parts that may hold credentials. location is its host and path.
type urlParts struct{ scheme, userinfo, location, query string }

// splitURL splits an address, and reports whether it is a URL at all. net/url cannot be used, because it ends a password at an
// unescaped slash.
func splitURL(address string) (p urlParts, isURL bool) {
	p.scheme, p.location, isURL = strings.Cut(address, "://")
	authority := p.location[:strings.IndexAny(p.location+"/", "/?#")]
	withoutDigest, _, _ := strings.Cut(p.location, "@sha256:")
	if at := strings.LastIndex(withoutDigest, "@"); at >= 0 && !plainHost.MatchString(authority) {
		p.userinfo = p.location[:at]
		p.location = p.location[at+1:]
	}
	p.location, p.query, _ = strings.Cut(p.location, "?")
	return p, isURL
}

// URL returns an address with its user, password and query hidden. A text that is not a URL is returned unchanged.
func URL(address string) string {
	p, isURL := splitURL(address)
	if !isURL || (p.userinfo == "" && p.query == "") {
		return address
	}
	if p.userinfo != "" {
		p.location = maskedInURL + "@" + p.location
	}
	if p.query != "" {
		p.location += "?" + maskedInURL
	}
	return p.scheme + "://" + p.location
}

// URLs hides the credentials of each URL in a text. A URL ends at a space or a double quote, so use URL for one
// that a user wrote.
func URLs(text string) string { return urlInText.ReplaceAllStringFunc(text, URL) }

// URLSecrets returns an address's credentials, in each form in which a library's error may quote them.
func URLSecrets(address string) []string {
	p, isURL := splitURL(address)
	if !isURL || strings.ContainsAny(p.scheme, " \n") {
		return nil
	}
	user, secret, hasPassword := strings.Cut(p.userinfo, ":")
	if !hasPassword && !strings.HasSuffix(p.scheme, "ssh") {
		secret = user
	}
	decoded, _ := url.PathUnescape(secret)
	// A parser takes the text before a slash for a host or a port, and quotes only that fragment.
	fragments := strings.FieldsFunc(secret, func(r rune) bool { return strings.ContainsRune("/?#", r) })
	return append(fragments, secret, decoded, p.query)
}

// CheckURL rejects a URL that cannot be parsed, without quoting it. A library's error would quote fragments of it, which could
// not be masked.
func CheckURL(address string) error {
	if _, err := url.Parse(address); err != nil && strings.Contains(address, "://") {
		return errors.New("the URL is malformed; percent-encode special characters, also in a password")
	}
	return nil
}

// Error returns err with the credentials of the addresses, and of any other URL, hidden.
func Error(err error, addresses ...string) error {
	text := err.Error()
	for _, address := range addresses {
		if p, _ := splitURL(address); p.query != "" {
			text = strings.ReplaceAll(text, "?"+p.query, "?"+maskedInURL)
		}
	}
	text = URLs(text)
	if text != err.Error() {
		return errors.New(text)
	}
	return err
}
