//go:build integration

package cluster

import (
	"context"
	"io"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/wait"

	"kubeplay/tests/rig/testfaults"
)

func TestResolveByAnyName(t *testing.T) {
	t.Parallel()
	client := connect(t, newPool(t), asAdmin(t))
	for asked, expected := range map[[2]string]string{
		{"v1", "Pod"}: "v1 Pod", {"v1", "pod"}: "v1 Pod", {"v1", "pods"}: "v1 Pod", {"", "po"}: "v1 Pod", {"v1", "Event"}: "v1 Event",
		{"v1", "Deployment"}: "apps/v1 Deployment", {"v1", "job"}: "batch/v1 Job", {"apps/v1", "deploy"}: "apps/v1 Deployment",
		{"v2", "hpa"}: "autoscaling/v2 HorizontalPodAutoscaler", {"v1", "crd"}: "apiextensions.k8s.io/v1 CustomResourceDefinition",
	} {
		r, err := client.Resolve(t.Context(), asked[0], asked[1])
		must(t, err)
		want(t, asked[1], r.APIVersion()+" "+r.Kind, expected)
	}
	for _, asked := range [][2]string{
		{"v1", "Nothing"}, {"apps/v1", "Pod"}, {"apps/v1", "Scale"}, {"apps/v9", "Deployment"}, {"none.test/v1", "Thing"},
	} {
		_, err := client.Resolve(t.Context(), asked[0], asked[1])
		wantError(t, err, "Failed to find exact match for "+asked[0]+"."+asked[1])
		want(t, "unknown", IsUnknownKind(err), true)
	}
	for _, bad := range []string{"../v1", "apps/v1/deployments", "v1?watch=1", "apps/"} {
		_, err := client.Resolve(t.Context(), bad, "Pod")
		wantError(t, err, "is not an API version")
	}
	pod, err := client.Resolve(t.Context(), "v1", "Pod")
	must(t, err)
	want(t, "described", pod.Namespaced && slices.Contains(pod.Verbs, "watch") && slices.Contains(pod.Subresources, "exec"), true)
}

func TestResolveFetchesBuiltInGroupOnce(t *testing.T) {
	t.Parallel()
	front := testfaults.NewFront(t, nil)
	pool := newPool(t)
	for range 2 {
		client := connect(t, pool, through(front))
		var lookups sync.WaitGroup
		for range 10 {
			lookups.Go(func() {
				_, err := client.Resolve(t.Context(), "apps/v1", "Deployment")
				want(t, "error", err, nil)
			})
		}
		lookups.Wait()
	}
	want(t, "requests", front.Count(""), 1)
}

func TestResolveRecreatedCRD(t *testing.T) {
	t.Parallel()
	pool := newPool(t)
	id := rand.String(8)
	group := id + ".kubeplay.test"
	kind := "Thing" + id
	plural := "things" + id
	admin := connect(t, pool, asAdmin(t))
	crds, err := admin.Resolve(t.Context(), "apiextensions.k8s.io/v1", "CustomResourceDefinition")
	must(t, err)
	remove := func() error {
		return admin.Objects(crds, "ignored").Delete(context.Background(), plural+"."+group, metav1.DeleteOptions{})
	}
	t.Cleanup(func() { _ = remove() })
	eventually := func(holds func(ctx context.Context) bool) {
		must(t, wait.PollUntilContextTimeout(t.Context(), 50*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
			return holds(ctx), nil
		}))
	}
	for _, scope := range []string{"Namespaced", "Cluster"} {
		crd := &unstructured.Unstructured{Object: object{
			"apiVersion": crds.APIVersion(), "kind": crds.Kind, "metadata": object{"name": plural + "." + group},
			"spec": object{"group": group, "scope": scope, "names": object{"kind": kind, "plural": plural}, "versions": []any{
				object{"name": "v1", "served": true, "storage": true, "schema": object{"openAPIV3Schema": object{"type": "object"}}},
			}},
		}}
		eventually(func(ctx context.Context) bool {
			_, err := admin.Objects(crds, "").Create(ctx, crd, metav1.CreateOptions{})
			return err == nil
		})
		for _, apiVersion := range []string{group + "/v1", "v1"} {
			r, err := connect(t, pool, asAdmin(t)).AwaitKind(t.Context(), apiVersion, kind)
			must(t, err)
			want(t, "namespaced", r.Namespaced, scope == "Namespaced")
		}
		must(t, remove())
		eventually(func(ctx context.Context) bool {
			_, err := connect(t, pool, asAdmin(t)).Resolve(ctx, group+"/v1", kind)
			return IsUnknownKind(err)
		})
	}
}

// withGroups adds three groups at v1 to the cluster: one is broken, and the other two both have the kind Twin.
func withGroups(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
	switch r.URL.Path {
	case "/apis":
		const v1 = `"versions":[{"version":"v1"}]}`
		_, _ = io.WriteString(w, `{"groups":[{"name":"broken.test",`+v1+`,{"name":"apps",`+v1+
			`,{"name":"a.test",`+v1+`,{"name":"b.test",`+v1+`]}`)
	case "/apis/broken.test/v1":
		http.Error(w, "service unavailable", http.StatusServiceUnavailable)
	case "/apis/a.test/v1":
		_, _ = io.WriteString(w, `{"resources":[{"name":"twins","kind":"Twin"},{"name":"singles","kind":"Single"}]}`)
	case "/apis/b.test/v1":
		_, _ = io.WriteString(w, `{"resources":[{"name":"twins","kind":"Twin"}]}`)
	default:
		cluster.ServeHTTP(w, r)
	}
}

func TestResolveWithBrokenGroup(t *testing.T) {
	t.Parallel()
	options := through(testfaults.NewFront(t, withGroups))
	options.RequestTimeout = 3 * time.Second
	client := connect(t, newPool(t), options)
	for _, kind := range []string{"Pod", "Deployment", "Single"} {
		_, err := client.Resolve(t.Context(), "v1", kind)
		must(t, err)
	}
	_, err := client.Resolve(t.Context(), "v1", "Twin")
	wantError(t, err, "one of a.test/v1, b.test/v1")
	for _, apiVersion := range []string{"broken.test/v1", "v1"} {
		_, err := client.Resolve(t.Context(), apiVersion, "Thing")
		wantError(t, err, "broken.test/v1", "503")
		want(t, "unknown", IsUnknownKind(err), false)
	}
}

func TestResolveWrongAddressIsNotUnknownKind(t *testing.T) {
	t.Parallel()
	for _, code := range []int{http.StatusNotFound, http.StatusOK} {
		front := testfaults.NewFront(t, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { http.Error(w, "{}", code) })
		_, err := connect(t, newPool(t), through(front)).Resolve(t.Context(), "apps/v1", "Deployment")
		wantError(t, err, front.URL, "Kubernetes API server")
		want(t, "unknown", IsUnknownKind(err), false)
	}
}
