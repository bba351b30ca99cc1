//go:build integration

package setup

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testfaults"
)

// permissionsSkipped is the statuses of the last five checks, from namespace to exec, when the doctor cannot log in.
const permissionsSkipped = " skipped skipped skipped skipped skipped"

// runDoctorOnCluster runs the doctor with no Ansible on the PATH. That is quicker, and must not affect the checks of the cluster.
func runDoctorOnCluster(t *testing.T, env map[string]string, flags ...string) doctorChecks {
	t.Helper()
	tools := t.TempDir()
	for _, tool := range []string{"/bin/sh", "/usr/bin/dirname", "/usr/bin/wc", "/bin/sleep"} {
		testfaults.Must(t, os.Symlink(tool, tools+"/"+filepath.Base(tool)))
	}
	all := map[string]string{"PATH": tools}
	maps.Copy(all, env)
	found := runDoctor(t, tools, all, flags...)
	found.wantStatuses(t, "ansible", "problem skipped")
	return found
}

// realCluster returns the test cluster's entry for a kubeconfig.
func realCluster(t *testing.T) map[string]any {
	t.Helper()
	admin := testfaults.Admin(t)
	return map[string]any{"server": admin.Host, "certificate-authority-data": admin.CAData, "certificate-authority": admin.CAFile}
}

// runDoctorAsUser runs the doctor against the test cluster with this user entry of a kubeconfig.
func runDoctorAsUser(t *testing.T, user map[string]any, flags ...string) doctorChecks {
	t.Helper()
	return runDoctorOnCluster(t, nil, append(flags, "--kubeconfig", e2e.KubeconfigFile(t, realCluster(t), user))...)
}

// expiredCertificate returns a self-signed certificate that expired in 2020, and its key, as PEM.
func expiredCertificate(t *testing.T) (certificate, key []byte) {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	testfaults.Must(t, err)
	template := &x509.Certificate{NotAfter: time.Date(2020, 1, 2, 0, 0, 0, 0, time.UTC)}
	certificate, err = x509.CreateCertificate(rand.Reader, template, template, public, private)
	testfaults.Must(t, err)
	key, err = x509.MarshalPKCS8PrivateKey(private)
	testfaults.Must(t, err)
	certificate = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})
	key = pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})
	return certificate, key
}

func TestDoctorExpiredOrRejectedCredential(t *testing.T) {
	t.Parallel()
	certificate, key := expiredCertificate(t)
	token := "e30." + base64.RawURLEncoding.EncodeToString([]byte(`{"exp":1577923200}`)) + ".planted"
	for kind, user := range map[string]map[string]any{
		"certificate": {"client-certificate-data": certificate, "client-key-data": key},
		"token":       {"token": token},
		"plugin":      testfaults.NewPlugin(t, `respond '{"token":"planted-token","expirationTimestamp":"2020-01-02T00:00:00Z"}'`).User(),
	} {
		found := runDoctorAsUser(t, user)
		found.wantStatuses(t, "kubeconfig", "ok ok ok problem skipped"+permissionsSkipped)
		found.wantText(t, "credential", kind, "expired at 2020-01-02T00:00:00Z", "Log in again")
	}
	found := runDoctorAsUser(t, map[string]any{"token": "planted-and-revoked"})
	found.wantStatuses(t, "server", "ok ok problem"+permissionsSkipped)
	found.wantText(t, "identity", "did not accept")
	runDoctorAsUser(t, nil).wantStatuses(t, "server", "ok ok problem"+permissionsSkipped)
}

func TestDoctorDoesNotUseRefreshToken(t *testing.T) {
	t.Parallel()
	issuer, kubeconfig := testfaults.NewOIDC(t)
	path := testfaults.File(t, t.TempDir(), "oidc", kubeconfig)
	found := runDoctorOnCluster(t, map[string]string{"KUBECONFIG": path, "K8S_AUTH_PERSIST_CONFIG": "true"})
	found.wantStatuses(t, "server", "ok warning skipped")
	if count := issuer.Count("/token"); count > 0 {
		t.Errorf("the issuer was asked for %d tokens", count)
	}
}

func TestDoctorWrongCAAndMissingContext(t *testing.T) {
	t.Parallel()
	wrong, _ := expiredCertificate(t)
	server := map[string]any{"server": testfaults.Admin(t).Host, "certificate-authority-data": wrong}
	path := e2e.KubeconfigFile(t, server, testfaults.NewPlugin(t, `respond '{"token":"planted-token"}'`).User())
	found := runDoctorOnCluster(t, nil, "--kubeconfig", path)
	found.wantStatuses(t, "kubeconfig", "ok ok problem ok skipped"+permissionsSkipped)
	found.wantText(t, "server", "certificate verify failed", "certificate-authority-data")
	found.wantText(t, "credential", "It took ", "credential plugin `sh`")

	found = runDoctorOnCluster(t, nil, "--kubeconfig", path, "--context", "gone")
	found.wantStatuses(t, "kubeconfig", "ok problem skipped skipped skipped"+permissionsSkipped)
	found.wantText(t, "context", `no context "gone"`, "Contexts that exist: test")

	for _, broken := range []string{
		path + ".gone",
		e2e.TempFile(t, "broken", "users: [{user: {token: planted-token"),
		e2e.TempFile(t, "odd", "users: planted-token"),
	} {
		runDoctorOnCluster(t, nil, "--kubeconfig", broken).wantStatuses(t, "kubeconfig", "problem skipped skipped")
	}
	runDoctorOnCluster(t, nil, "-n", "../x").wantStatuses(t, "identity", "ok problem skipped")
}

func TestDoctorMissingPermission(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	namespace := testcluster.Namespace(t)
	admin, err := kubernetes.NewForConfig(testfaults.Admin(t))
	testfaults.Must(t, err)
	name := metav1.ObjectMeta{Name: "deployer"}
	create := metav1.CreateOptions{}
	_, err = admin.CoreV1().ServiceAccounts(namespace).Create(ctx, &corev1.ServiceAccount{ObjectMeta: name}, create)
	testfaults.Must(t, err)
	_, err = admin.RbacV1().Roles(namespace).Create(ctx, &rbacv1.Role{ObjectMeta: name, Rules: []rbacv1.PolicyRule{
		{APIGroups: []string{""}, Resources: []string{"pods", "pods/exec"}, Verbs: []string{"get", "list"}},
		{APIGroups: []string{"apps"}, Resources: []string{"deployments"}, Verbs: []string{"patch"}},
	}}, create)
	testfaults.Must(t, err)
	_, err = admin.RbacV1().RoleBindings(namespace).Create(ctx, &rbacv1.RoleBinding{
		ObjectMeta: name,
		RoleRef:    rbacv1.RoleRef{Kind: "Role", Name: name.Name},
		Subjects:   []rbacv1.Subject{{Kind: "ServiceAccount", Name: name.Name}},
	}, create)
	testfaults.Must(t, err)
	token, err := admin.CoreV1().ServiceAccounts(namespace).CreateToken(ctx, name.Name, &authenticationv1.TokenRequest{}, create)
	testfaults.Must(t, err)

	// The authorizer learns of the binding a moment later.
	user := map[string]any{"token": token.Status.Token}
	var found doctorChecks
	e2e.Eventually(time.Minute, func() bool {
		found = runDoctorAsUser(t, user, "-n", namespace)
		return found["list"]["status"] == "ok" && found["patch"]["status"] == "ok" && found["exec"]["status"] == "warning"
	})
	found.wantStatuses(t, "server", "ok ok ok ok ok ok problem warning")
	found.wantText(t, "credential", "It expires at")
	found.wantText(t, "scale", "system:serviceaccount:"+namespace+":deployer",
		`{apiGroups: ["apps"], resources: ["deployments/scale"], verbs: ["patch"]}`)
	runDoctorAsUser(t, user).wantStatuses(t, "list", "problem problem problem problem")
}

func TestDoctorMasksEchoedSecrets(t *testing.T) {
	t.Parallel()
	plugin := testfaults.NewPlugin(t, `echo planted-output
printf '\033[2Jsession over %s' "$3 $CLIENT_SECRET $AWS_SESSION_TOKEN eyJh.eyJi.planted" >&2; exit 3`)
	plugin.Exec["args"] = append(plugin.Exec["args"].([]any), "planted-unnamed", "--password", "planted-argument")
	plugin.Exec["env"] = []any{map[string]any{"name": "CLIENT_SECRET", "value": "planted-variable"}}
	env := map[string]string{"AWS_SESSION_TOKEN": "planted-inherited", "KUBECONFIG": e2e.KubeconfigFile(t, realCluster(t), plugin.User())}
	found := runDoctorOnCluster(t, env)
	found.wantStatuses(t, "server", "ok problem skipped")
	found.wantText(t, "credential", "exit code 3", "session over")
	text := e2e.Play{Command: []string{e2e.Installed(t).Binary, "doctor"}, Env: env}.Fail(t)
	e2e.WantText(t, text, "session over")
	e2e.WantNoText(t, text, "planted", "\033")

	echo := testfaults.NewFront(t, func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		if r.Method == http.MethodGet {
			cluster.ServeHTTP(w, r)
			return
		}
		_, password, _ := r.BasicAuth()
		authorization, _ := json.Marshal(r.Header["Authorization"])
		testfaults.Reject(w, http.StatusBadRequest, "you sent "+password+string(authorization))
	})
	for _, user := range []map[string]any{{"token": "planted-token"}, {"username": "ann", "password": "planted-password"}} {
		found = runDoctorOnCluster(t, nil, "--kubeconfig", e2e.KubeconfigFile(t, echo.Cluster(), user))
		found.wantStatuses(t, "identity", "problem ok problem problem problem problem")
		found.wantText(t, "identity", "you sent", "********")
		e2e.WantNoText(t, found["identity"]["detail"], base64.StdEncoding.EncodeToString([]byte("ann:planted-password")))
	}
}

func TestDoctorTimesOutOnPluginAndServer(t *testing.T) {
	t.Parallel()
	silent := testfaults.NewFront(t, func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() })
	found := runDoctorOnCluster(t, map[string]string{
		"K8S_AUTH_REQUEST_TIMEOUT": "1", "KUBECONFIG": e2e.KubeconfigFile(t, silent.Cluster(), testfaults.NewPlugin(t, "sleep 600").User()),
	})
	found.wantStatuses(t, "server", "problem problem skipped")
	found.wantText(t, "server", "did not respond within 1s")
	found.wantText(t, "credential", "within 1s")
}
