package inventory

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// listing holds a running pod for each NS/POD/CONTAINER, a waiting one if /waiting follows, and a service for each NS/NAME.
func listing(name, server string, objects ...string) Listing {
	found := Listing{Source: Source{Name: name, Server: server}}
	for _, object := range objects {
		parts := strings.Split(object, "/")
		meta := metav1.ObjectMeta{Namespace: parts[0], Name: parts[1]}
		if len(parts) == 2 {
			found.Services = append(found.Services, corev1.Service{ObjectMeta: meta})
			continue
		}
		pod := corev1.Pod{ObjectMeta: meta, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: parts[2]}}}}
		if len(parts) == 3 {
			running := corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}
			pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: parts[2], State: running}}
		}
		found.Pods = append(found.Pods, pod)
	}
	return found
}

func TestBuildNamesAreUnambiguous(t *testing.T) {
	const one, two = "https://one", "https://10.0.0.2:6443"
	for want, listings := range map[string][]Listing{
		"db db_app web_app.a web_app.b": {listing("", one, "a/web/app", "b/web/app", "a/db/app", "a/db")},
		"web.a web.b":                   {listing("", one, "a/web", "b/web")},
		"web_app.a":                     {listing("", one, "a/web/app", "b/web/app/waiting")},
		"web_app.a._10_0_0_2_6443 web_app.a.one web_app.b": {listing("", one, "a/web/app", "b/web/app"), listing("", two, "a/web/app")},
		"web_app":                               {listing("x", one, "a/web/app"), listing("y", one, "a/web/app")},
		"all.a localhost.a namespace_a.a one.a": {listing("", one, "a/all", "a/localhost", "a/one", "a/namespace/a")},
	} {
		for range 2 {
			built, err := Build(listings)
			var names []string
			for _, host := range built.Hosts {
				names = append(names, host.Name)
			}
			if got := strings.Join(slices.Sorted(slices.Values(names)), " "); err != nil || got != want {
				t.Errorf("want %s, got %s (%v)", want, got, err)
			}
			slices.Reverse(listings)
		}
	}
}

func TestBuildRejectsClustersThatShareAGroup(t *testing.T) {
	_, err := Build([]Listing{listing("a-b", "https://one"), listing("a.b", "https://two")})
	if err == nil || !strings.Contains(err.Error(), "would both be the group a_b") {
		t.Errorf("got %v", err)
	}
}

func TestBuildKeepsNamespaceGroupsApart(t *testing.T) {
	built, err := Build([]Listing{listing("c", "https://one", "web/a/app", "web-pods/b/app")})
	children := maps.Clone(built.Groups)
	maps.DeleteFunc(children, func(_ string, groups []string) bool { return len(groups) == 0 })
	const want = "map[namespace_web:[namespace_web_pods namespace_web_services] " +
		"namespace_web_pods_:[namespace_web_pods_pods namespace_web_pods_services]]"
	if got := fmt.Sprint(children); err != nil || got != want {
		t.Errorf("got %s (%v)", got, err)
	}
}

func TestBuildIncludesSidecarsButNoEndedPod(t *testing.T) {
	found := listing("c", "https://one", "a/web/app", "a/evicted/app")
	found.Pods[1].Status.Phase = corev1.PodFailed
	always := corev1.ContainerRestartPolicyAlways
	running := found.Pods[0].Status.ContainerStatuses[0].State
	found.Pods[0].Spec.InitContainers = []corev1.Container{{Name: "setup"}, {Name: "side", RestartPolicy: &always}}
	found.Pods[0].Status.InitContainerStatuses = []corev1.ContainerStatus{{Name: "setup", State: running}, {Name: "side", State: running}}
	built, err := Build([]Listing{found})
	if err != nil || len(built.Hosts) != 2 || built.Hosts[0].Name != "web_app" || built.Hosts[1].Name != "web_side" {
		t.Errorf("got %+v (%v)", built.Hosts, err)
	}
}
