package host

import (
	"os/exec"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestPrepareQuotesPaths(t *testing.T) {
	const home = `/it's $(here) "now"`
	script := Workspace{Home: home, Temp: "/a b"}.Prepare(`printf '%s|%s' "$HOME" "$TMPDIR"`)
	if output, err := exec.CommandContext(t.Context(), "sh", "-c", script).Output(); err != nil || string(output) != home+"|/a b" {
		t.Errorf("got %q, %v", output, err)
	}
}

func TestFallbackDirsPutsPersistentVolumesLast(t *testing.T) {
	spec := corev1.PodSpec{
		Volumes: []corev1.Volume{
			{Name: "data"},
			{Name: "scratch", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}},
		},
		Containers: []corev1.Container{
			{Name: "other", VolumeMounts: []corev1.VolumeMount{{Name: "scratch", MountPath: "/other"}}},
			{Name: "app", VolumeMounts: []corev1.VolumeMount{
				{Name: "data", MountPath: "/data"},
				{Name: "scratch", MountPath: "/scratch"},
				{Name: "scratch", MountPath: "/fixed", ReadOnly: true},
			}},
		},
	}
	if got := fallbackDirs(&corev1.Pod{Spec: spec}, "app"); !slices.Equal(got, []string{"/scratch", sharedMemory, "/data"}) {
		t.Errorf("got %q", got)
	}
}
