// Package testcluster gives tests the throwaway cluster that scripts/with-cluster starts.
package testcluster

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"
)

// Variable is the environment variable that names the kubeconfig of the only cluster that tests may touch.
const Variable = "KUBEPLAY_TEST_KUBECONFIG"

// Kubeconfig returns the path of the administrator's kubeconfig for the test cluster, and fails the test if there is none.
func Kubeconfig(t testing.TB) string {
	t.Helper()
	path := os.Getenv(Variable)
	if path == "" {
		t.Fatalf("this test needs a cluster: run `make test`, or set %s (see CONTRIBUTING.md)", Variable)
	}
	return path
}

// Namespace returns a fresh namespace that is ready for pods, and deletes it when the test ends.
func Namespace(t testing.TB) string {
	t.Helper()
	name, remove, err := NewNamespace(t.Context(), Kubeconfig(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := remove(); err != nil {
			t.Error(err)
		}
	})
	return name
}

// NewNamespace is Namespace for code that has no testing.TB. remove deletes the namespace, and does not wait until it is gone.
func NewNamespace(ctx context.Context, kubeconfig string) (name string, remove func() error, err error) {
	client, err := connect(kubeconfig)
	if err != nil {
		return "", nil, fmt.Errorf("reading the test cluster's kubeconfig: %w", err)
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
	namespace, err = client.Namespaces().Create(ctx, namespace, metav1.CreateOptions{})
	if err != nil {
		return "", nil, fmt.Errorf("creating a test namespace: %w", err)
	}
	name = namespace.Name

	// Pods are rejected until this account exists, and creating it is quicker than waiting for its controller.
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "default"}}
	_, err = client.ServiceAccounts(name).Create(ctx, account, metav1.CreateOptions{})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return "", nil, fmt.Errorf("creating the default service account of %s: %w", name, err)
	}

	return name, func() error {
		err := client.Namespaces().Delete(context.WithoutCancel(ctx), name, metav1.DeleteOptions{})
		if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
			return fmt.Errorf("deleting the test namespace %s: %w", name, err)
		}
		return nil
	}, nil
}

// AwaitRemovals waits up to a minute until no namespace is terminating. Running out of that time is not an error.
func AwaitRemovals(ctx context.Context, kubeconfig string) error {
	client, err := connect(kubeconfig)
	if err != nil {
		return err
	}
	err = wait.PollUntilContextTimeout(ctx, time.Second, time.Minute, true, func(context.Context) (bool, error) {
		terminating, err := client.Namespaces().List(ctx, metav1.ListOptions{FieldSelector: "status.phase=Terminating"})
		return err == nil && len(terminating.Items) == 0, err
	})
	if wait.Interrupted(err) {
		return ctx.Err() // A finalizer may hold a namespace forever.
	}
	return err
}

// connect returns a client for the kubeconfig. It uses none of client-go's fallbacks, which could lead to another cluster.
func connect(kubeconfig string) (*typedcorev1.CoreV1Client, error) {
	file, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: kubeconfig}).Load()
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.NewDefaultClientConfig(*file, &clientcmd.ConfigOverrides{}).ClientConfig()
	if err != nil {
		return nil, err
	}
	config.Timeout = 30 * time.Second
	return typedcorev1.NewForConfig(config)
}
