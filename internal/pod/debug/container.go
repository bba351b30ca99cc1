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

// User is the user and the group that a process runs as.
type User struct{ UID, GID int64 }

// nobody is the UID to assume for a non-root user that only the image specifies. Every Pod Security level admits it.
const nobody = 65534

// idleScript keeps a debug container running until its pod stops.
const idleScript = "trap 'exit 0' TERM; sleep 2147483647 & wait"

// securityContextOf returns a copy of the named container's security context, which is empty if it has none.
func securityContextOf(p *corev1.Pod, name string) *corev1.SecurityContext {
	return cmp.Or(pod.SpecOf(p, name).SecurityContext.DeepCopy(), &corev1.SecurityContext{})
}

// DeclaredUser returns a container's user according to the pod's status or spec. If only the image specifies the user,
// it guesses root, or nobody under runAsNonRoot.
func DeclaredUser(p *corev1.Pod, name string) User {
	if reported := pod.StatusOf(p, name).User; reported != nil && reported.Linux != nil {
		return User{reported.Linux.UID, reported.Linux.GID}
	}
	own := securityContextOf(p, name)
	shared := cmp.Or(p.Spec.SecurityContext, &corev1.PodSecurityContext{})
	guess := int64(0)
	if *cmp.Or(own.RunAsNonRoot, shared.RunAsNonRoot, new(false)) {
		guess = nobody
	}
	return User{
		UID: *cmp.Or(own.RunAsUser, shared.RunAsUser, &guess),
		GID: *cmp.Or(own.RunAsGroup, shared.RunAsGroup, new(int64(0))),
	}
}

// namePrefix returns the prefix of the names of all debug containers for this target and image.
// The name carries a hash of the image, since an admission webhook may rewrite the image field.
func (r Request) namePrefix() string {
	return fmt.Sprintf("%s%.4x-", baseNamePrefix, sha256.Sum256([]byte(r.Target.Name+" "+r.Image)))
}

// namePrefixFor extends namePrefix with the user that the debug container runs as.
func (r Request) namePrefixFor(as User) string {
	return fmt.Sprintf("%s%d-%d-", r.namePrefix(), as.UID, as.GID)
}

// containerSpec returns the ephemeral container to add. It is deterministic, so tasks that race add the same container.
//
// It has the target's security context, since the kernel shows a process's files only to the same user and group with
// the same capabilities. A user other than root needs no capabilities, and so gets all that the restricted level requires.
func (r Request) containerSpec(as User) corev1.EphemeralContainer {
	security := securityContextOf(r.Pod, r.Target.Name)
	security.RunAsUser = &as.UID
	security.RunAsGroup = &as.GID
	if as.UID != 0 {
		security.RunAsNonRoot = new(true)
		security.AllowPrivilegeEscalation = new(false)
		security.Privileged = nil
		security.Capabilities = &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}, Add: keepNetBindService(security.Capabilities)}
		if security.SeccompProfile == nil && (r.Pod.Spec.SecurityContext == nil || r.Pod.Spec.SecurityContext.SeccompProfile == nil) {
			security.SeccompProfile = &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}
		}
	}
	// A name can't be used again, so it ends with the count of earlier debug containers that have terminated.
	ended := 0
	for _, status := range r.Pod.Status.EphemeralContainerStatuses {
		if strings.HasPrefix(status.Name, r.namePrefix()) && status.State.Terminated != nil {
			ended++
		}
	}
	return corev1.EphemeralContainer{
		TargetContainerName: r.Target.Name,
		EphemeralContainerCommon: corev1.EphemeralContainerCommon{
			Name:            fmt.Sprint(r.namePrefixFor(as), ended),
			Image:           r.Image,
			Command:         []string{"sh", "-c", idleScript},
			SecurityContext: security,
		},
	}
}

// keepNetBindService returns NET_BIND_SERVICE if the target adds it. It is the only capability that the restricted level allows.
func keepNetBindService(capabilities *corev1.Capabilities) []corev1.Capability {
	if capabilities != nil && slices.Contains(capabilities.Add, "NET_BIND_SERVICE") {
		return []corev1.Capability{"NET_BIND_SERVICE"}
	}
	return nil
}
