package e2e

import (
	"context"
	"os"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testfaults"
	"kubeplay/tests/rig/testopenshift"
)

var sharedOpenShift = sync.OnceValues(func() (*testopenshift.Server, error) {
	if suiteDir == "" {
		return nil, errNoMain
	}
	return testopenshift.Start(Context(), os.Getenv(testcluster.Variable), suiteDir)
})

// OpenShift returns the stand-in for OpenShift that a package's tests share. To use it, set a Play's KUBECONFIG to its Kubeconfig.
// Each package has a server of its own, but they all store their objects in the one test cluster.
func OpenShift(t *testing.T) *testopenshift.Server {
	t.Helper()
	testcluster.Kubeconfig(t) // This fails the test if there is no cluster.
	server, err := sharedOpenShift()
	testfaults.Must(t, err)
	return server
}

// FakeNode creates a namespace, and a Node of the same name that has no kubelet.
// It returns an administrator's client and the name. Both objects are deleted when the test ends.
func FakeNode(t *testing.T) (client kubernetes.Interface, name string) {
	t.Helper()
	client = kubernetes.NewForConfigOrDie(testfaults.Admin(t))
	name = testcluster.Namespace(t)
	_, err := client.CoreV1().Nodes().Create(t.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	testfaults.Must(t, err)
	t.Cleanup(func() { _ = client.CoreV1().Nodes().Delete(context.Background(), name, metav1.DeleteOptions{}) })
	return client, name
}
