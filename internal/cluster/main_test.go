//go:build integration

package cluster

import (
	"context"
	"flag"
	"net/http"
	"strings"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kubeplay/internal/base/notice"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testfaults"
)

// TestMain fixes the property tests' seed; -rapid.seed still picks another.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

type object = map[string]any

var (
	must     = testfaults.Must
	tempFile = testfaults.File
)

// newPool returns a pool that sees no service account, even if the tests run in a pod.
func newPool(t *testing.T) *Pool {
	t.Helper()
	pool := NewPool()
	pool.serviceAccount = t.TempDir()
	return pool
}

func connect(t *testing.T, pool *Pool, o Options) *Client {
	t.Helper()
	client, err := pool.Connect(t.Context(), o)
	must(t, err)
	return client
}

func asAdmin(t *testing.T) Options {
	t.Helper()
	return Options{KubeconfigPaths: []string{testcluster.Kubeconfig(t)}}
}

func through(front *testfaults.Front) Options {
	return Options{Host: front.URL, CACert: front.CAFile, APIKey: "any-token"}
}

func inline(cluster, user object) Options {
	return Options{KubeconfigInline: testfaults.Kubeconfig("test", cluster, user)}
}

func realCluster(t *testing.T) object {
	t.Helper()
	admin := testfaults.Admin(t)
	return object{"server": admin.Host, "certificate-authority-data": admin.CAData}
}

func listening(t *testing.T) (context.Context, *notice.Log) {
	t.Helper()
	log := &notice.Log{}
	return notice.With(t.Context(), log), log
}

func whoAmI(t *testing.T, c *Client) authenticationv1.UserInfo {
	t.Helper()
	review, err := c.Typed().AuthenticationV1().SelfSubjectReviews().Create(t.Context(), &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	must(t, err)
	return review.Status.UserInfo
}

func get(ctx context.Context, c *Client, path string) (string, error) {
	result := c.Typed().CoreV1().RESTClient().Get().AbsPath(path).Do(ctx)
	body, _ := result.Raw()
	return string(body), result.Error()
}

// echoAuthorization answers every request with its Authorization header.
func echoAuthorization(w http.ResponseWriter, r *http.Request, _ http.Handler) {
	_, _ = w.Write([]byte(r.Header.Get("Authorization")))
}

func wantSent(t *testing.T, c *Client, authorization string) {
	t.Helper()
	got, err := get(t.Context(), c, "/echo")
	must(t, err)
	want(t, "Authorization", got, authorization)
}

func want[T comparable](t *testing.T, what string, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Errorf("%s: got %v, want %v", what, got, wanted)
	}
}

func wantError(t *testing.T, err error, texts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", texts)
	}
	wantText(t, err.Error(), texts...)
}

func wantText(t *testing.T, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			t.Errorf("%q is missing from: %s", text, got)
		}
	}
}

func wantHidden(t *testing.T, err error, secret string) {
	t.Helper()
	if strings.Contains(err.Error(), secret) {
		t.Errorf("%q is shown in: %v", secret, err)
	}
}
