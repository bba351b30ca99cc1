//go:build integration

package helm

import (
	"net/http"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"kubeplay/internal/cluster"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testfaults"
)

func TestSendWriteHidesOnlyErrorsThatItsRetryCaused(t *testing.T) {
	namespace := testcluster.Namespace(t)
	var loseNext atomic.Bool
	front := testcluster.Front(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if loseNext.Swap(false) {
			testfaults.LoseResponse(w, r, server)
		}
		server.ServeHTTP(w, r)
	})
	client, err := cluster.NewPool().Connect(t.Context(), cluster.Options{Host: front, APIKey: "dummy"})
	testfaults.Must(t, err)
	getter, err := newRESTClientGetter(t.Context(), client, namespace, func(Object) {})
	testfaults.Must(t, err)
	secrets := kubernetes.NewForConfigOrDie(getter.config).CoreV1().Secrets(namespace)

	const name = "sh.helm.release.v1.web.v1"
	create := func(content string) func() error {
		return func() error {
			revision := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string][]byte{"release": []byte(content)}}
			_, err := secrets.Create(t.Context(), revision, metav1.CreateOptions{})
			return err
		}
	}
	remove := func() error { return secrets.Delete(t.Context(), name, metav1.DeleteOptions{}) }
	for _, step := range []struct {
		name    string
		send    func() error
		lost    bool
		wantErr string
	}{
		{"a lost create", create("ours"), true, ""},
		{"a lost create of a taken name", create("another operation's"), true, "already exists"},
		{"a lost delete", remove, true, ""},
		{"a delete of nothing", remove, false, "not found"},
	} {
		loseNext.Store(step.lost)
		t.Run(step.name, func(t *testing.T) { checkError(t, step.send(), step.wantErr) })
	}
}
