//go:build integration

package cluster

import (
	"context"
	"net/http"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testfaults"
)

// asAdmin returns the options that reach the test cluster as its administrator.
func asAdmin(t *testing.T) Options {
	t.Helper()
	return Options{KubeconfigPaths: []string{testcluster.Kubeconfig(t)}}
}

// through returns the options that reach the test cluster through a fault-injecting proxy.
func through(front *testfaults.Front) Options {
	return Options{Host: front.URL, CACert: front.CAFile, APIKey: "any-token"}
}

// realCluster returns a kubeconfig's cluster entry for the test cluster.
func realCluster(t *testing.T) object {
	t.Helper()
	admin := testfaults.Admin(t)
	return object{"server": admin.Host, "certificate-authority-data": admin.CAData}
}

func whoAmI(t *testing.T, c *Client) authenticationv1.UserInfo {
	t.Helper()
	reviews := c.Typed().AuthenticationV1().SelfSubjectReviews()
	review, err := reviews.Create(t.Context(), &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	must(t, err)
	return review.Status.UserInfo
}

func get(ctx context.Context, c *Client, path string) (string, error) {
	result := c.Typed().CoreV1().RESTClient().Get().AbsPath(path).Do(ctx)
	body, _ := result.Raw()
	return string(body), result.Error()
}

// echoAuthorization responds to every request with its Authorization header.
func echoAuthorization(w http.ResponseWriter, r *http.Request, _ http.Handler) {
	_, _ = w.Write([]byte(r.Header.Get("Authorization")))
}

// wantSent checks the Authorization header that the client sends to echoAuthorization.
func wantSent(t *testing.T, c *Client, authorization string) {
	t.Helper()
	got, err := get(t.Context(), c, "/echo")
	must(t, err)
	want(t, "Authorization", got, authorization)
}

func BenchmarkWarmConnect(b *testing.B) {
	pool := NewPool()
	options := Options{KubeconfigPaths: []string{testcluster.Kubeconfig(b)}}
	for b.Loop() {
		_, err := pool.Connect(b.Context(), options)
		must(b, err)
	}
}
