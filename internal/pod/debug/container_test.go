package debug

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"kubeplay/internal/pod"
)

// requestFor returns a request whose target, "app", has this security context.
func requestFor(security *corev1.SecurityContext) Request {
	return Request{
		Target: pod.Container{Name: "app"},
		Pod:    &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", SecurityContext: security}}}},
		Image:  "busybox",
	}
}

func TestDeclaredUser(t *testing.T) {
	ofPod := &corev1.PodSecurityContext{RunAsUser: new(int64(1)), RunAsGroup: new(int64(2))}
	reported := &corev1.ContainerUser{Linux: &corev1.LinuxContainerUser{UID: 4, GID: 5}}
	for name, c := range map[string]struct {
		pod       *corev1.PodSecurityContext
		container *corev1.SecurityContext
		status    *corev1.ContainerUser
		want      User
	}{
		"nothing declared":    {want: User{0, 0}},
		"only runAsNonRoot":   {pod: &corev1.PodSecurityContext{RunAsNonRoot: new(true)}, want: User{nobody, 0}},
		"the pod's":           {pod: ofPod, want: User{1, 2}},
		"the container's own": {pod: ofPod, container: &corev1.SecurityContext{RunAsUser: new(int64(3))}, want: User{3, 2}},
		"the status's":        {pod: ofPod, status: reported, want: User{4, 5}},
	} {
		t.Run(name, func(t *testing.T) {
			p := requestFor(c.container).Pod
			p.Spec.SecurityContext = c.pod
			p.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "app", User: c.status}}
			if got := DeclaredUser(p, "app"); got != c.want {
				t.Errorf("got %v, want %v", got, c.want)
			}
		})
	}
}

func TestContainerSpecSecurityContext(t *testing.T) {
	added := &corev1.Capabilities{Add: []corev1.Capability{"SYS_ADMIN", "NET_BIND_SERVICE"}}
	for name, want := range map[string]*corev1.SecurityContext{
		"root keeps the target's": {RunAsUser: new(int64(0)), RunAsGroup: new(int64(2)), Privileged: new(true), Capabilities: added},
		"another user is restricted": {
			RunAsUser:                new(int64(1)),
			RunAsGroup:               new(int64(2)),
			RunAsNonRoot:             new(true),
			AllowPrivilegeEscalation: new(false),
			Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}, Add: []corev1.Capability{"NET_BIND_SERVICE"}},
			SeccompProfile:           &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
	} {
		t.Run(name, func(t *testing.T) {
			request := requestFor(&corev1.SecurityContext{Privileged: new(true), Capabilities: added})
			got := request.containerSpec(User{*want.RunAsUser, 2}).SecurityContext
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestFindReusableSkipsTerminatedContainer(t *testing.T) {
	request := requestFor(nil)
	first := request.containerSpec(User{})
	request.Pod.Spec.EphemeralContainers = []corev1.EphemeralContainer{first}
	if got := request.findReusable(request.namePrefix()); got != first.Name {
		t.Errorf("got %q, want %q", got, first.Name)
	}

	terminated := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{}}
	request.Pod.Status.EphemeralContainerStatuses = []corev1.ContainerStatus{{Name: first.Name, State: terminated}}
	if got := request.findReusable(request.namePrefix()); got != "" {
		t.Errorf("got the terminated container %q", got)
	}
	if request.containerSpec(User{}).Name == first.Name {
		t.Error("the next container has the name of the terminated one")
	}
}
