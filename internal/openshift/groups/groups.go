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

// The marks by which oc, too, knows where a group came from.
const (
	hostLabel          = "openshift.io/ldap.host"
	urlAnnotation      = "openshift.io/ldap.url"
	uidAnnotation      = "openshift.io/ldap.uid"
	syncTimeAnnotation = "openshift.io/ldap.sync-time"
)

// Job is one task's work on the groups of one LDAP server.
type Job struct {
	Client *cluster.Client
	Config *Config
	// Allow, unless it is empty, holds the only groups to work on. Deny wins over it, and takes UIDs and names.
	Allow, Deny []string

	resource cluster.Resource
	live     []*unstructured.Unstructured
}

// read lists the cluster's groups, and lets work ask the directory.
func (j *Job) read(ctx context.Context, work func(*directory) error) (err error) {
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

// checkServer refuses a group that was not synced from this server.
func (j *Job) checkServer(group *unstructured.Unstructured) error {
	server := j.Config.server
	address := group.GetAnnotations()[urlAnnotation]
	if address != "" {
		address, _ = ldaputil.DetermineLDAPHost(address, server.Scheme) // It adds the port of a scheme that it has already passed.
	}
	switch host := group.GetLabels()[hostLabel]; {
	case host != j.Config.hostname():
		return mismatch(group, hostLabel+" label did not match sync host", j.Config.hostname(), host)
	case address != server.Host:
		return mismatch(group, urlAnnotation+" annotation did not match sync host", server.Host, address)
	case uidOf(group) == "":
		return mismatch(group, uidAnnotation+" annotation is missing", "a UID", "")
	}
	return nil
}

func mismatch(group *unstructured.Unstructured, what, wanted, got string) error {
	if got == "" {
		got = "nothing"
	}
	return fmt.Errorf("Group %s: %s: wanted %s, got %s. It is left as it is: add it to deny_groups, or choose another name in groupUIDNameMapping",
		group.GetName(), what, wanted, got)
}

func (j *Job) denies(uidOrName string) bool {
	return slices.ContainsFunc(j.Deny, func(denied string) bool { return sameUID(denied, uidOrName) })
}

// synced returns the chosen groups among those that came from this server, and the entries of Allow that name no group.
func (j *Job) synced() (chosen []*unstructured.Unstructured, unknown []string, err error) {
	unknown = slices.DeleteFunc(slices.Clone(j.Allow), j.denies)
	for _, group := range j.live {
		name := group.GetName()
		foreign := j.checkServer(group)
		names := func(entry string) bool { return entry == name || foreign == nil && sameUID(entry, uidOf(group)) }
		allowed := slices.ContainsFunc(j.Allow, names)
		unknown = slices.DeleteFunc(unknown, names)
		switch {
		case j.denies(name) || j.denies(uidOf(group)):
		case foreign != nil && allowed:
			return nil, nil, foreign
		case foreign == nil && (allowed || len(j.Allow) == 0):
			chosen = append(chosen, group)
		}
	}
	return chosen, unknown, nil
}

func notFound(names []string) error {
	return fmt.Errorf("The following groups were not found: %s", strings.Join(names, ", "))
}
