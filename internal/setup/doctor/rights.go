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

// identify reports whether the server may still be asked for rights.
func (v clusterChecks) identify(ctx context.Context, client *cluster.Client) bool {
	check := v.get("identity")
	review, err := client.Typed().AuthenticationV1().SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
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
		check.fail(err.Error(), "Get that right, or impersonate nobody.")
		return false
	case apierrors.IsForbidden(err):
		check.warn(err.Error(), "Tasks don't need this right. The ClusterRole system:basic-user gives it.")
	default:
		check.fail(err.Error(), "Check the API server's health, and try again.")
	}
	return true
}

func (v clusterChecks) chooseNamespace(ofContext string) (namespace string, valid bool) {
	check := v.get("namespace")
	check.Value = cmp.Or(v.Namespace, ofContext, metav1.NamespaceDefault)
	if len(validation.IsDNS1123Label(check.Value)) > 0 {
		check.fail("A namespace's name has at most 63 lowercase letters, digits and inner dashes.", "Mend --namespace, or the context's namespace.")
	}
	return check.Value, check.Status != Problem
}

func (v clusterChecks) findNamespace(ctx context.Context, client *cluster.Client, namespace string) {
	check := v.get("namespace")
	check.Status = OK
	if v.Namespace == "" && client.Namespace() == "" {
		check.note("The context names none, so tasks must name theirs. Check it with --namespace.")
	}
	switch found, err := client.Typed().CoreV1().Namespaces().Get(ctx, namespace, metav1.GetOptions{}); {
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

// right is the request that stands for a kind of task.
type right struct{ check, verb, group, resource string }

var rights = []right{
	{"list", "list", "", "pods"},
	{"patch", "patch", "apps", "deployments"},
	{"scale", "patch", "apps", "deployments/scale"},
	{"exec", "create", "", "pods/exec"},
}

func (v clusterChecks) askRights(ctx context.Context, client *cluster.Client, namespace string) {
	user := "this user"
	if name := v.get("identity").Value; name != "" {
		user = fmt.Sprintf("%q", name)
	}
	parallel.Each(len(rights), len(rights), func(i int) {
		r := rights[i]
		check := v.get(r.check)
		check.pass(r.verb + " " + r.resource)
		remedy := fmt.Sprintf("If the playbook needs it, bind %s to a Role in the namespace %q with the rule {apiGroups: [%q], resources: [%q], verbs: [%q]}.",
			user, namespace, r.group, r.resource, r.verb)
		switch answer, err := r.ask(ctx, client, namespace); {
		case err != nil:
			check.fail(err.Error(), "Check the API server's health, and that this user may create selfsubjectaccessreviews.")
		case answer.Allowed:
		case r.check == "exec" && r.allowsWebSocket(ctx, client, namespace):
			check.warn("Only `get` is allowed, which newer servers don't take as enough.", remedy)
		default:
			check.fail(strings.TrimSpace("Not allowed. "+answer.Reason), remedy)
		}
	})
}

func (r right) allowsWebSocket(ctx context.Context, client *cluster.Client, namespace string) bool {
	r.verb = "get"
	answer, err := r.ask(ctx, client, namespace)
	return err == nil && answer.Allowed
}

func (r right) ask(ctx context.Context, client *cluster.Client, namespace string) (authorizationv1.SubjectAccessReviewStatus, error) {
	resource, subresource, _ := strings.Cut(r.resource, "/")
	question := &authorizationv1.SelfSubjectAccessReview{}
	question.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
		Namespace: namespace, Verb: r.verb, Group: r.group, Resource: resource, Subresource: subresource,
	}
	review, err := client.Typed().AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, question, metav1.CreateOptions{})
	if err != nil {
		return authorizationv1.SubjectAccessReviewStatus{}, err
	}
	return review.Status, nil
}
