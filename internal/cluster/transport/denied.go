package transport

import (
	"fmt"
	"regexp"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

var (
	deniedResource = regexp.MustCompile(`User "(.*?)" cannot (\S+) resource "(.*?)" in API group "(.*?)"(?: in the namespace "(.*?)")?`)
	deniedPath     = regexp.MustCompile(`User "(.*?)" cannot (\S+) path "(.*?)"`)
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
		user = m[1]
		role = "a ClusterRole"
		if m[5] != "" {
			role = fmt.Sprintf("a Role in the namespace %q", m[5])
		}
		rule = fmt.Sprintf("{apiGroups: [%q], resources: [%q], verbs: [%q]}", m[4], m[3], m[2])
	} else if m := deniedPath.FindStringSubmatch(message); m != nil {
		user = m[1]
		role = "a ClusterRole"
		rule = fmt.Sprintf("{nonResourceURLs: [%q], verbs: [%q]}", m[3], m[2])
	} else {
		return ""
	}
	if user == "system:anonymous" {
		return "The server saw no credentials that it knows: check the kubeconfig's user, or set `api_key`"
	}
	return fmt.Sprintf("To allow it, bind %q to %s with the rule %s", user, role, rule)
}
