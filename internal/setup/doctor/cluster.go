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

// clusterChecks is one examination of a cluster. The client's request timeout bounds each of its steps.
type clusterChecks struct {
	checklist
	Options
}

func examineCluster(ctx context.Context, o Options) checklist {
	v := clusterChecks{newChecklist("kubeconfig", "context", "server", "credential", "identity", "namespace", "list", "patch", "scale", "exec"), o}
	inspection := v.choose(ctx)
	if inspection == nil {
		return v.checklist
	}
	namespace, valid := v.chooseNamespace(inspection.Namespace())
	client := v.connect(ctx, inspection)
	if client == nil {
		return v.checklist
	}
	// A plugin may give another token with each request.
	defer func() { v.Mask.HideInMessages(client.Secrets()...) }()
	if v.identify(ctx, client) && valid {
		v.findNamespace(ctx, client, namespace)
		v.askRights(ctx, client, namespace)
	}
	return v.checklist
}

// collectWarnings returns a context whose warnings, those that a task would show, are added to the check by the function.
func collectWarnings(ctx context.Context, check *Check, remedy string) (context.Context, func()) {
	log := &notice.Log{}
	return notice.With(ctx, log), func() {
		if warnings := log.Warnings(); len(warnings) > 0 {
			check.warn(strings.Join(warnings, "\n"), remedy)
		}
	}
}

func (v clusterChecks) choose(ctx context.Context) *cluster.Inspection {
	kubeconfig := v.get("kubeconfig")
	chosen := v.get("context")
	access, err := v.Access(ctx)
	if err != nil {
		kubeconfig.fail(err.Error(), "Mend the flag, or the option's K8S_AUTH_* variable.")
		return nil
	}
	ctx, addWarnings := collectWarnings(ctx, chosen, "Name the kubeconfig and the context in the tasks, or in K8S_AUTH_KUBECONFIG and K8S_AUTH_CONTEXT.")
	defer addWarnings()
	pool := cluster.NewPool()
	inspection, err := pool.Inspect(ctx, access)
	if err != nil {
		files, _, unreadable := pool.Contexts(access)
		if unreadable != nil {
			kubeconfig.fail(err.Error(), "Mend the file, or name another in KUBECONFIG or --kubeconfig.")
			return nil
		}
		kubeconfig.pass(pathList(files))
		chosen.fail(err.Error(), "Name a sound context in --context, K8S_AUTH_CONTEXT or the kubeconfig's current-context, or log in again to add this one.")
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

// connect returns a client only if the server answers and there is a credential to show it.
func (v clusterChecks) connect(ctx context.Context, inspection *cluster.Inspection) *cluster.Client {
	server := v.get("server")
	address, verified, err := inspection.Server()
	server.Value = address
	var anonymous *cluster.Client
	if err == nil {
		anonymous, err = inspection.Anonymous()
	}
	if err != nil {
		server.fail(err.Error(), "Mend the kubeconfig's cluster entry, or the K8S_AUTH_* variable that replaces it.")
		return nil
	}
	v.Mask.HideInMessages(anonymous.Secrets()...)

	client := v.logIn(ctx, inspection)
	caller := client
	if caller == nil {
		caller = anonymous
	}
	if !v.reach(ctx, caller, client == nil) {
		return nil
	}
	if !verified {
		server.warn("The server's identity is not verified.", "Use https and the cluster's CA, without insecure-skip-tls-verify or K8S_AUTH_VERIFY_SSL.")
	}
	return client
}

func (v clusterChecks) logIn(ctx context.Context, inspection *cluster.Inspection) *cluster.Client {
	check := v.get("credential")
	ctx, addWarnings := collectWarnings(ctx, check, "Give one credential only.")
	defer addWarnings()
	client, info, err := inspection.Client(ctx)
	check.Value = info.Kind
	if err != nil {
		check.fail(err.Error(), "Mend the kubeconfig's user entry, or the K8S_AUTH_* variable that replaces it.")
		return nil
	}
	start := time.Now()
	expiry, err := client.LogIn(ctx)
	took := time.Since(start).Round(time.Millisecond)
	v.Mask.HideInMessages(client.Secrets()...)
	if err != nil {
		check.fail(fmt.Sprintf("After %s, %v", took, err), "Log in again, and check that the kubeconfig's command or token file works with no terminal.")
		return nil
	}

	check.pass(info.Kind)
	if info.Kind == "plugin" {
		check.note("It took %s to run %s.", took, info.Source)
	} else {
		check.note("Using %s.", info.Source)
	}
	if took > slowLogin {
		check.warn("Each run of a playbook waits as long.", "Turn on the plugin's own cache, or check its way to the identity provider.")
	}
	switch stamp, expired := expiry.UTC().Format(time.RFC3339), !expiry.IsZero() && time.Now().After(expiry); {
	case expired && info.Refreshable:
		check.warn("It expired at "+stamp+". A task would refresh it, but that could spend the refresh token, so it was not tried.",
			"Refresh it with kubectl, or with a task that sets persist_config, and run the doctor again.")
		return nil
	case expired:
		check.fail("It expired at "+stamp+".", "Log in again, or get a new kubeconfig. If that time has not come yet, set this machine's clock.")
		return nil
	case !expiry.IsZero():
		check.note("It expires at %s.", stamp)
	}
	return client
}

func (v clusterChecks) reach(ctx context.Context, client *cluster.Client, anonymous bool) bool {
	check := v.get("server")
	body, err := client.Typed().Discovery().RESTClient().Get().AbsPath("/version").Do(ctx).Raw()
	var info version.Info
	if err == nil && (json.Unmarshal(body, &info) != nil || info.GitVersion == "") {
		err = errors.New("it answers, but not as a Kubernetes API server does")
	}
	switch {
	case err == nil:
		check.Status = OK
		check.note("Kubernetes %s", info.GitVersion)
	case apierrors.IsUnauthorized(err), apierrors.IsForbidden(err):
		check.Status = OK
		check.note("It answers, but does not tell its version.")
	case anonymous && strings.Contains(err.Error(), "remote error: tls:"):
		check.note("It answers only to a client certificate.")
	case strings.Contains(err.Error(), "certificate verify failed"):
		check.fail(err.Error(), "Put this cluster's CA in the kubeconfig's certificate-authority-data or in K8S_AUTH_SSL_CA_CERT, "+
			"and use an address that its certificate names. If the cluster was rebuilt, get a new kubeconfig.")
	default:
		check.fail(err.Error(), "Check the address, that the cluster is up, and any VPN or proxy on the way (HTTPS_PROXY, NO_PROXY).")
	}
	return check.Status == OK
}
