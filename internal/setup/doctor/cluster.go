package doctor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/version"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
)

// slowLogin is how long a credential plugin may take before it is worth a warning.
const slowLogin = 10 * time.Second

// clusterChecks holds the state of one run of the cluster's checks. The client's request timeout bounds each step.
type clusterChecks struct {
	checklist
	Options
}

// examineCluster checks each step from the kubeconfig to the user's permissions, and stops at the first that blocks the rest.
func examineCluster(ctx context.Context, o Options) checklist {
	list := newChecklist("kubeconfig", "context", "server", "credential", "identity", "namespace", "list", "patch", "scale", "exec")
	c := clusterChecks{checklist: list, Options: o}
	inspection := c.checkKubeconfig(ctx)
	if inspection == nil {
		return c.checklist
	}
	namespace, valid := c.chooseNamespace(inspection.Namespace())
	client := c.connect(ctx, inspection)
	if client == nil {
		return c.checklist
	}
	// A credential plugin may issue a new token for any request, so collect the secrets again at the end.
	defer func() { c.Mask.HideInMessages(client.Secrets()...) }()
	if c.checkIdentity(ctx, client) && valid {
		c.checkNamespace(ctx, client, namespace)
		c.checkPermissions(ctx, client, namespace)
	}
	return c.checklist
}

// collectWarnings returns a context that records the warnings that a task would show, and a function that adds them to the check.
func collectWarnings(ctx context.Context, check *Check, remedy string) (context.Context, func()) {
	log := &notice.Log{}
	return notice.With(ctx, log), func() {
		if warnings := log.Warnings(); len(warnings) > 0 {
			check.warn(strings.Join(warnings, "\n"), remedy)
		}
	}
}

// checkKubeconfig fills in the kubeconfig and context checks. It returns nil if either one fails.
func (c clusterChecks) checkKubeconfig(ctx context.Context) *cluster.Inspection {
	kubeconfig := c.get("kubeconfig")
	chosen := c.get("context")
	access, err := c.Access(ctx)
	if err != nil {
		kubeconfig.fail(err.Error(), "Fix the flag, or the option's K8S_AUTH_* variable.")
		return nil
	}
	ctx, addWarnings := collectWarnings(ctx, chosen,
		"Name the kubeconfig and the context in the tasks, or in K8S_AUTH_KUBECONFIG and K8S_AUTH_CONTEXT.")
	defer addWarnings()
	pool := cluster.NewPool()
	inspection, err := pool.Inspect(ctx, access)
	if err != nil {
		files, _, unreadable := pool.Contexts(access)
		if unreadable != nil {
			kubeconfig.fail(err.Error(), "Fix the file, or name another in KUBECONFIG or --kubeconfig.")
			return nil
		}
		kubeconfig.pass(pathList(files))
		chosen.fail(err.Error(),
			"Name a valid context in --context, K8S_AUTH_CONTEXT or the kubeconfig's current-context, or log in again to add this one.")
		return nil
	}
	origin := inspection.Origin()
	kubeconfig.pass(pathList(origin.Kubeconfigs))
	chosen.pass(origin.Context)
	switch {
	case len(origin.Kubeconfigs) > 0:
	case access.Host != "":
		kubeconfig.note("None is used: K8S_AUTH_HOST names the server.")
	default:
		kubeconfig.note("None is used: this pod's service account is.")
	}
	return inspection
}

func pathList(paths []string) string { return strings.Join(paths, string(os.PathListSeparator)) }

// connect fills in the server and credential checks. It returns a client only if the server responds and the credential is usable.
// Without a credential, it still checks the server anonymously.
func (c clusterChecks) connect(ctx context.Context, inspection *cluster.Inspection) *cluster.Client {
	server := c.get("server")
	address, verified, err := inspection.Server()
	server.Value = address
	var anonymous *cluster.Client
	if err == nil {
		anonymous, err = inspection.Anonymous()
	}
	if err != nil {
		server.fail(err.Error(), "Fix the kubeconfig's cluster entry, or the K8S_AUTH_* variable that replaces it.")
		return nil
	}
	c.Mask.HideInMessages(anonymous.Secrets()...)

	client := c.checkCredential(ctx, inspection)
	caller := client
	if caller == nil {
		caller = anonymous
	}
	if !c.checkServer(ctx, caller, client == nil) {
		return nil
	}
	if !verified {
		server.warn("The server's identity is not verified.",
			"Use https and the cluster's CA, without insecure-skip-tls-verify or K8S_AUTH_VERIFY_SSL.")
	}
	return client
}

// checkCredential fills in the credential check, which runs the credential plugin if there is one.
// It returns nil if the credential is invalid or has expired.
func (c clusterChecks) checkCredential(ctx context.Context, inspection *cluster.Inspection) *cluster.Client {
	check := c.get("credential")
	ctx, addWarnings := collectWarnings(ctx, check, "Give one credential only.")
	defer addWarnings()
	client, info, err := inspection.Client(ctx)
	check.Value = info.Kind
	if err != nil {
		check.fail(err.Error(), "Fix the kubeconfig's user entry, or the K8S_AUTH_* variable that replaces it.")
		return nil
	}
	start := time.Now()
	expiry, err := client.LogIn(ctx)
	took := time.Since(start).Round(time.Millisecond)
	c.Mask.HideInMessages(client.Secrets()...)
	if err != nil {
		check.fail(fmt.Sprintf("After %s, %v", took, err),
			"Log in again, and check that the kubeconfig's command or token file works with no terminal.")
		return nil
	}

	check.pass(info.Kind)
	if info.Kind == "plugin" {
		check.note("It took %s to run %s.", took, info.Source)
	} else {
		check.note("Using %s.", info.Source)
	}
	if took > slowLogin {
		check.warn("Each run of a playbook waits as long.",
			"Turn on the plugin's own cache, or check its connection to the identity provider.")
	}
	stamp := expiry.UTC().Format(time.RFC3339)
	expired := !expiry.IsZero() && time.Now().After(expiry)
	switch {
	case expired && info.Refreshable:
		check.warn("It expired at "+stamp+". A task would refresh it, but that could use up the refresh token, so it was not tried.",
			"Refresh it with kubectl, or with a task that sets persist_config, and run the doctor again.")
		return nil
	case expired:
		check.fail("It expired at "+stamp+".",
			"Log in again, or get a new kubeconfig. If that time has not come yet, set this machine's clock.")
		return nil
	case !expiry.IsZero():
		check.note("It expires at %s.", stamp)
	}
	return client
}

// checkServer requests /version, fills in the server check, and reports whether it passed.
// The check stays skipped if an anonymous client is rejected for lacking a client certificate.
func (c clusterChecks) checkServer(ctx context.Context, client *cluster.Client, anonymous bool) bool {
	check := c.get("server")
	body, err := client.Typed().Discovery().RESTClient().Get().AbsPath("/version").Do(ctx).Raw()
	var info version.Info
	if err == nil && (json.Unmarshal(body, &info) != nil || info.GitVersion == "") {
		err = errors.New("it responds, but not as a Kubernetes API server does")
	}
	switch {
	case err == nil:
		check.Status = OK
		check.note("Kubernetes %s", info.GitVersion)
	case apierrors.IsUnauthorized(err), apierrors.IsForbidden(err):
		check.Status = OK
		check.note("It responds, but does not report its version.")
	case anonymous && strings.Contains(err.Error(), "remote error: tls:"):
		check.note("It responds only to a client certificate.")
	case strings.Contains(err.Error(), "certificate verify failed"):
		check.fail(err.Error(), "Put this cluster's CA in the kubeconfig's certificate-authority-data or in K8S_AUTH_SSL_CA_CERT, "+
			"and use an address that its certificate names. If the cluster was rebuilt, get a new kubeconfig.")
	default:
		check.fail(err.Error(), "Check the address, that the cluster is up, and any VPN or proxy on the way (HTTPS_PROXY, NO_PROXY).")
	}
	return check.Status == OK
}
