package transport

import (
	"fmt"
	"regexp"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// The two forms of the authorizer's message.
var (
	deniedResource = regexp.MustCompile(`User "(.*?)" cannot (\S+) resource "(.*?)" in API group "(.*?)"(?: in the namespace "(.*?)")?`)
	deniedPath     = regexp.MustCompile(`User "(.*?)" cannot (\S+) path "(.*?)"`)
)

// deniedSecret matches the start of the message for a request that names a Secret, and captures the name.
var deniedSecret = regexp.MustCompile(`^secrets "([^"]+)" is forbidden: `)

// IsDenied reports whether err is a 403 for a missing permission, as opposed to one from admission control.
func IsDenied(err error) bool {
	return apierrors.IsForbidden(err) && deniedResource.MatchString(err.Error())
}

// forbiddenHint returns a hint with the RBAC rule that would allow a request, which it derives from the message of the 403.
// It returns "" for a 403 from admission control, such as an exceeded quota, where no rule would help.
func forbiddenHint(message string) string {
	var user, rule string
	role := "a ClusterRole"
	if match := deniedResource.FindStringSubmatch(message); match != nil {
		user = match[1]
		verb := match[2]
		rule = fmt.Sprintf("{apiGroups: [%q], resources: [%q], %sverbs: [%q]}", match[4], match[3], onlyThisSecret(message, verb), verb)
		if namespace := match[5]; namespace != "" {
			role = fmt.Sprintf("a Role in the namespace %q", namespace)
		}
	} else if match := deniedPath.FindStringSubmatch(message); match != nil {
		user = match[1]
		rule = fmt.Sprintf("{nonResourceURLs: [%q], verbs: [%q]}", match[3], match[2])
	} else {
		return ""
	}
	if user == "system:anonymous" {
		return "The server saw no credentials that it knows: check the kubeconfig's user, or set `api_key`"
	}
	return fmt.Sprintf("To allow it, bind %q to %s with the rule %s", user, role, rule)
}

// onlyThisSecret returns the part of a rule that limits it to the Secret in the message, or "" if the request names none.
// Without that, the hint would suggest access to every credential in the namespace. RBAC can't limit create to a name.
func onlyThisSecret(message, verb string) string {
	match := deniedSecret.FindStringSubmatch(message)
	if match == nil || verb == "create" {
		return ""
	}
	return fmt.Sprintf("resourceNames: [%q], ", match[1])
}
