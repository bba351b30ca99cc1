package groups

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/openshift/library-go/pkg/security/ldaputil"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/cluster"
	"kubeplay/internal/query"
)

// The label and annotations that record where a group was synced from. They are the same as those of oc.
const (
	hostLabel          = "openshift.io/ldap.host"
	urlAnnotation      = "openshift.io/ldap.url"
	uidAnnotation      = "openshift.io/ldap.uid"
	syncTimeAnnotation = "openshift.io/ldap.sync-time"
)

// Job syncs or prunes the groups of one LDAP server.
type Job struct {
	Client *cluster.Client
	Config *Config
	// Allow, unless it is empty, lists the only groups to work on. Deny lists UIDs and names to skip, and overrides Allow.
	Allow, Deny []string

	resource cluster.Resource
	live     []*unstructured.Unstructured
}

// withDirectory lists the cluster's groups into j.live, and then calls work with an open connection to the directory.
func (j *Job) withDirectory(ctx context.Context, work func(*directory) error) (err error) {
	j.resource, err = j.Client.Resolve(ctx, "user.openshift.io/v1", "Group")
	if err != nil {
		return err
	}
	j.live, err = query.List(ctx, j.Client, query.Selection{Resource: j.resource})
	if err != nil {
		return fmt.Errorf("Failed to list groups: %w", err)
	}
	conn, err := connect(ctx, j.Config, j.Client.RequestTimeout())
	if err != nil {
		return err
	}
	defer conn.close()
	return work(newDirectory(conn, j.Config.layout))
}

func uidOf(group *unstructured.Unstructured) string { return group.GetAnnotations()[uidAnnotation] }

// checkServer returns an error unless the group was synced from this job's server.
func (j *Job) checkServer(group *unstructured.Unstructured) error {
	server := j.Config.server
	address := group.GetAnnotations()[urlAnnotation]
	if address != "" {
		// This adds the default port. It fails only for an unknown scheme, which parseURL has ruled out.
		address, _ = ldaputil.DetermineLDAPHost(address, server.Scheme)
	}
	switch host := group.GetLabels()[hostLabel]; {
	case host != j.Config.hostname():
		return mismatchError(group, hostLabel+" label did not match sync host", j.Config.hostname(), host)
	case address != server.Host:
		return mismatchError(group, urlAnnotation+" annotation did not match sync host", server.Host, address)
	case uidOf(group) == "":
		return mismatchError(group, uidAnnotation+" annotation is missing", "a UID", "")
	}
	return nil
}

// mismatchError returns the error for a group whose label or annotation shows that it has another origin.
func mismatchError(group *unstructured.Unstructured, what, want, got string) error {
	if got == "" {
		got = "nothing"
	}
	return fmt.Errorf("Group %s: %s: wanted %s, got %s. "+
		"It is left as it is: add it to deny_groups, or choose another name in groupUIDNameMapping",
		group.GetName(), what, want, got)
}

func (j *Job) denies(uidOrName string) bool {
	return slices.ContainsFunc(j.Deny, func(denied string) bool { return sameUID(denied, uidOrName) })
}

// syncedGroups returns the cluster's groups that were synced from this server and pass Allow and Deny. It also returns the
// entries of Allow that match no group. A group in Allow that has another origin is an error.
func (j *Job) syncedGroups() (chosen []*unstructured.Unstructured, unknown []string, err error) {
	unknown = slices.DeleteFunc(slices.Clone(j.Allow), j.denies)
	for _, group := range j.live {
		name := group.GetName()
		originErr := j.checkServer(group)
		ours := originErr == nil
		matches := func(entry string) bool { return entry == name || (ours && sameUID(entry, uidOf(group))) }
		allowed := slices.ContainsFunc(j.Allow, matches)
		unknown = slices.DeleteFunc(unknown, matches)
		if j.denies(name) || j.denies(uidOf(group)) {
			continue
		}
		if !ours && allowed {
			return nil, nil, originErr
		}
		if ours && (allowed || len(j.Allow) == 0) {
			chosen = append(chosen, group)
		}
	}
	return chosen, unknown, nil
}

func groupsNotFoundError(names []string) error {
	return fmt.Errorf("The following groups were not found: %s", strings.Join(names, ", "))
}
