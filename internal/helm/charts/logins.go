package charts

import (
	"errors"
	"net/url"
	"regexp"
	"strings"
)

var (
	urlLogin = regexp.MustCompile(`://[^/\s"]*@`)
	urlQuery = regexp.MustCompile(`(://[^\s"?]*)\?[^\s"]*`)
)

// WithoutLogins hides the user, password and query of each URL in a text.
func WithoutLogins(text string) string {
	return urlQuery.ReplaceAllString(urlLogin.ReplaceAllString(text, "://***@"), "$1?***")
}

// withoutLogins cleans an error of the SDK, which quotes whole addresses.
func withoutLogins(err error, addresses ...string) error {
	text := err.Error()
	for _, address := range addresses {
		// A query as the user wrote it may hold a space, at which the pattern would stop.
		if _, query, _ := strings.Cut(address, "?"); query != "" && strings.Contains(address, "://") {
			text = strings.ReplaceAll(text, "?"+query, "?***")
		}
	}
	if text = WithoutLogins(text); text != err.Error() {
		return errors.New(text)
	}
	return err
}

// checkAddress refuses a URL that cannot be parsed, since nothing tells where its password ends.
func checkAddress(address string) error {
	if !strings.Contains(address, "://") {
		return nil
	}
	if _, err := url.Parse(address); err != nil {
		return errors.New("the URL is malformed; percent-encode special characters, also in a password")
	}
	return nil
}
