package doctor

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"kubeplay/internal/base/parallel"
	"kubeplay/internal/cluster"
)

const anonymousUser = "system:anonymous"

// checkIdentity asks the server who the user is, and fills in the identity check.
// It reports whether the namespace and permissions can still be checked.
func (c clusterChecks) checkIdentity(ctx context.Context, client *cluster.Client) bool {
	check := c.get("identity")
	reviews := client.Typed().AuthenticationV1().SelfSubjectReviews()
	review, err := reviews.Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	switch {
	case apierrors.IsUnauthorized(err):
		check.fail(err.Error(), "Log in again, or get a new kubeconfig for this cluster.")
		return false
	case err == nil && review.Status.UserInfo.Username == anonymousUser, err != nil && strings.Contains(err.Error(), anonymousUser):
		check.Value = anonymousUser
		check.fail("The server saw no credentials that it knows.", "Log in, or give the kubeconfig's context a user with a credential.")
		return false
	case err == nil:
		check.pass(review.Status.UserInfo.Username)
		check.note("Groups: %s", cmp.Or(strings.Join(review.Status.UserInfo.Groups, ", "), "none"))
	case apierrors.IsNotFound(err):
		check.note("The server can't say: that needs Kubernetes 1.28 or later.")
	case apierrors.IsForbidden(err) && strings.Contains(err.Error(), "cannot impersonate"):
		check.fail(err.Error(), "Get that permission, or don't impersonate.")
		return false
	case apierrors.IsForbidden(err):
		check.warn(err.Error(), "Tasks don't need this permission. The ClusterRole system:basic-user gives it.")
	default:
		check.fail(err.Error(), "Check the API server's health, and try again.")
	}
	return true
}

// chooseNamespace returns the namespace to examine: the option's, else the context's, else "default".
// It fails the namespace check if that name is not valid.
func (c clusterChecks) chooseNamespace(contextNamespace string) (namespace string, valid bool) {
	check := c.get("namespace")
	check.Value = cmp.Or(c.Namespace, contextNamespace, metav1.NamespaceDefault)
	if len(validation.IsDNS1123Label(check.Value)) > 0 {
		check.fail("A namespace's name has at most 63 lowercase letters, digits and inner dashes.",
			"Fix --namespace, or the context's namespace.")
	}
	return check.Value, check.Status != Problem
}

// checkNamespace fills in the namespace check, with a warning if the namespace is missing or is being deleted.
func (c clusterChecks) checkNamespace(ctx context.Context, client *cluster.Client, namespace string) {
	check := c.get("namespace")
	check.Status = OK
	if c.Namespace == "" && client.Namespace() == "" {
		check.note("The context names none, so tasks must name theirs. Check it with --namespace.")
	}
	found, err := client.Typed().CoreV1().Namespaces().Get(ctx, namespace, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		check.warn("It does not exist.", "Check the spelling, unless the playbook creates it.")
	case apierrors.IsForbidden(err):
		check.note("This user may not see whether it exists.")
	case err != nil:
		check.fail(err.Error(), "Check the API server's health, and try again.")
	case found.DeletionTimestamp != nil:
		check.warn("It is being deleted.", "Wait until it has gone, and create it again.")
	}
}

// permission is the API request that one kind of task needs, with the name of the check that reports on it.
type permission struct{ check, verb, group, resource string }

var permissions = []permission{
	{"list", "list", "", "pods"},
	{"patch", "patch", "apps", "deployments"},
	{"scale", "patch", "apps", "deployments/scale"},
	{"exec", "create", "", "pods/exec"},
}

// checkPermissions fills in the check of each permission, concurrently.
// The remedy for a denied one gives the RBAC rule that grants it.
func (c clusterChecks) checkPermissions(ctx context.Context, client *cluster.Client, namespace string) {
	user := "this user"
	if name := c.get("identity").Value; name != "" {
		user = fmt.Sprintf("%q", name)
	}
	parallel.Each(len(permissions), len(permissions), func(i int) {
		p := permissions[i]
		check := c.get(p.check)
		check.pass(p.verb + " " + p.resource)
		remedy := fmt.Sprintf("If the playbook needs it, bind %s to a Role in the namespace %q "+
			"with the rule {apiGroups: [%q], resources: [%q], verbs: [%q]}.",
			user, namespace, p.group, p.resource, p.verb)
		status, err := p.review(ctx, client, namespace)
		switch {
		case err != nil:
			check.fail(err.Error(), "Check the API server's health, and that this user may create selfsubjectaccessreviews.")
		case status.Allowed:
		case p.check == "exec" && p.allowsWebSocket(ctx, client, namespace):
			check.warn("Only `get` is allowed, which newer servers don't take as enough.", remedy)
		default:
			check.fail(strings.TrimSpace("Not allowed. "+status.Reason), remedy)
		}
	})
}

// allowsWebSocket reports whether the user has `get` on the resource. Older servers accept that for an exec over WebSocket.
func (p permission) allowsWebSocket(ctx context.Context, client *cluster.Client, namespace string) bool {
	p.verb = "get"
	status, err := p.review(ctx, client, namespace)
	return err == nil && status.Allowed
}

// review sends a SelfSubjectAccessReview for the permission, and returns the server's decision.
func (p permission) review(
	ctx context.Context, client *cluster.Client, namespace string,
) (authorizationv1.SubjectAccessReviewStatus, error) {
	resource, subresource, _ := strings.Cut(p.resource, "/")
	request := &authorizationv1.SelfSubjectAccessReview{}
	request.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
		Namespace: namespace, Verb: p.verb, Group: p.group, Resource: resource, Subresource: subresource,
	}
	review, err := client.Typed().AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, request, metav1.CreateOptions{})
	if err != nil {
		return authorizationv1.SubjectAccessReviewStatus{}, err
	}
	return review.Status, nil
}
