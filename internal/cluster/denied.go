package cluster

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"regexp"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

const jwtStart = "eyJ"

var (
	deniedResource = regexp.MustCompile(`User "(.*?)" cannot (\S+) resource "(.*?)" in API group "(.*?)"(?: in the namespace "(.*?)")?`)
	deniedPath     = regexp.MustCompile(`User "(.*?)" cannot (\S+) path "(.*?)"`)
	// variableName matches a Jinja name with a dot, an underscore or an index. Real tokens have longer parts, or other marks.
	variableName = regexp.MustCompile(`^[A-Za-z_]\w{0,39}(\.[A-Za-z_]\w{0,39}|\[['"]?[\w-]{1,40}['"]?\])+$|^[A-Za-z]+(_[A-Za-z0-9]{1,15})+$|^token$`)
)

// IsDenied reports whether a request failed for want of a right, and not by admission.
func IsDenied(err error) bool {
	return apierrors.IsForbidden(err) && deniedResource.MatchString(err.Error())
}

// adviseOnForbidden adds the missing rule to the authorizer's sentence, which has the identity, verb and resource.
// A refusal by admission, such as a quota, gets none: no rule would help.
func adviseOnForbidden(message string) string {
	var user, role, rule string
	if m := deniedResource.FindStringSubmatch(message); m != nil {
		user, role = m[1], "a ClusterRole"
		if m[5] != "" {
			role = fmt.Sprintf("a Role in the namespace %q", m[5])
		}
		rule = fmt.Sprintf("{apiGroups: [%q], resources: [%q], verbs: [%q]}", m[4], m[3], m[2])
	} else if m := deniedPath.FindStringSubmatch(message); m != nil {
		user, role, rule = m[1], "a ClusterRole", fmt.Sprintf("{nonResourceURLs: [%q], verbs: [%q]}", m[3], m[2])
	} else {
		return ""
	}
	if user == "system:anonymous" {
		return "The server saw no credentials that it knows: check the kubeconfig's user, or set `api_key`"
	}
	return fmt.Sprintf("To allow it, bind %q to %s with the rule %s", user, role, rule)
}

func (c *Client) adviseOnUnauthorized() string {
	id := c.identity
	advice := fmt.Sprintf("%s did not accept %s", c.link.Server, id.origin)
	switch certificate := parseCertificate(id.Cert); {
	case id.fromAPIKey && variableName.MatchString(id.Token) && !strings.HasPrefix(id.Token, jwtStart):
		return advice + `. Its value looks like a variable without braces: write api_key: "{{ name }}"`
	case id.fromAPIKey && strings.HasPrefix(strings.ToLower(id.Token), "bearer "):
		return advice + `. Give the token alone, without "Bearer"`
	case certificate != nil && time.Now().After(certificate.NotAfter):
		return advice + ": the client certificate expired at " + certificate.NotAfter.UTC().Format(time.RFC3339)
	case c.login != nil:
		return advice + ", even when renewed. Log in again, and check that the login is for this cluster"
	}
	return advice + ". Check for an expired login, or one meant for another cluster"
}

// parseCertificate returns nil if there is none.
func parseCertificate(data []byte) *x509.Certificate {
	block, _ := pem.Decode(data)
	if block == nil {
		return nil
	}
	certificate, _ := x509.ParseCertificate(block.Bytes)
	return certificate
}
