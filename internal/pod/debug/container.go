package debug

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"kubeplay/internal/pod"
)

type user struct{ uid, gid int64 }

// nobody stands in for a user that only the image names. Every level of pod security admits it.
const nobody = 65534

const idle = "trap 'exit 0' TERM; sleep 2147483647 & wait"

func securityOf(p *corev1.Pod, name string) *corev1.SecurityContext {
	for _, container := range slices.Concat(p.Spec.Containers, p.Spec.InitContainers) {
		if container.Name == name && container.SecurityContext != nil {
			return container.SecurityContext.DeepCopy()
		}
	}
	return &corev1.SecurityContext{}
}

// declaredUser is what the pod says of a container's user, with guesses for the rest.
func declaredUser(p *corev1.Pod, name string) user {
	if reported := pod.StatusOf(p, name).User; reported != nil && reported.Linux != nil {
		return user{reported.Linux.UID, reported.Linux.GID}
	}
	own := securityOf(p, name)
	shared := cmp.Or(p.Spec.SecurityContext, &corev1.PodSecurityContext{})
	guess := int64(0)
	if *cmp.Or(own.RunAsNonRoot, shared.RunAsNonRoot, new(false)) {
		guess = nobody
	}
	return user{*cmp.Or(own.RunAsUser, shared.RunAsUser, &guess), *cmp.Or(own.RunAsGroup, shared.RunAsGroup, new(int64))}
}

// stem starts the name of each debug container of this image and target. Admission may rewrite the image itself.
func (r Request) stem() string {
	return fmt.Sprintf("%s%.4x-", namePrefix, sha256.Sum256([]byte(r.Target.Name+" "+r.Image)))
}

func (r Request) stemFor(as user) string { return fmt.Sprintf("%s%d-%d-", r.stem(), as.uid, as.gid) }

// define gives racing tasks the same container, with the same name.
//
// It has the target's security context, since the kernel shows a process's files only to the same user and group with
// the same capabilities. A user other than root needs none, and so gets all that the restricted level asks for.
func (r Request) define(as user) corev1.EphemeralContainer {
	security := securityOf(r.Pod, r.Target.Name)
	security.RunAsUser = &as.uid
	security.RunAsGroup = &as.gid
	if as.uid != 0 {
		security.RunAsNonRoot = new(true)
		security.AllowPrivilegeEscalation = new(false)
		security.Privileged = nil
		security.Capabilities = &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}, Add: bindingOnly(security.Capabilities)}
		if security.SeccompProfile == nil && (r.Pod.Spec.SecurityContext == nil || r.Pod.Spec.SecurityContext.SeccompProfile == nil) {
			security.SeccompProfile = &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}
		}
	}
	ended := 0
	for _, status := range r.Pod.Status.EphemeralContainerStatuses {
		if strings.HasPrefix(status.Name, r.stem()) && status.State.Terminated != nil {
			ended++
		}
	}
	return corev1.EphemeralContainer{
		TargetContainerName: r.Target.Name,
		EphemeralContainerCommon: corev1.EphemeralContainerCommon{
			Name:  fmt.Sprint(r.stemFor(as), ended),
			Image: r.Image, Command: []string{"sh", "-c", idle}, SecurityContext: security,
		},
	}
}

// bindingOnly keeps the one capability that the restricted level allows.
func bindingOnly(capabilities *corev1.Capabilities) []corev1.Capability {
	if capabilities != nil && slices.Contains(capabilities.Add, "NET_BIND_SERVICE") {
		return []corev1.Capability{"NET_BIND_SERVICE"}
	}
	return nil
}
