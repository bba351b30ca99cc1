package pod

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"kubeplay/internal/base/notice"
)

func TestChoose(t *testing.T) {
	for name, c := range map[string]struct {
		choice     Choice
		containers []string
		annotation string
		// want is empty for an error.
		want     string
		warnings int
	}{
		"no containers":                 {choice: FirstContainer},
		"the only one":                  {choice: OnlyContainer, containers: []string{"a"}, want: "a"},
		"more than one":                 {choice: OnlyContainer, containers: []string{"a", "b"}},
		"the first":                     {choice: FirstContainer, containers: []string{"a", "b"}, annotation: "a", want: "a"},
		"the first, unlike kubectl":     {choice: FirstContainer, containers: []string{"a", "b"}, annotation: "b", want: "a", warnings: 1},
		"the annotated one":             {choice: DefaultContainer, containers: []string{"a", "b"}, annotation: "b", want: "b"},
		"an annotation that names none": {choice: DefaultContainer, containers: []string{"a", "b"}, annotation: "c", want: "a"},
	} {
		t.Run(name, func(t *testing.T) {
			pod := &corev1.Pod{}
			pod.Annotations = map[string]string{DefaultContainerAnnotation: c.annotation}
			for _, container := range c.containers {
				pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Name: container})
			}
			var log notice.Log
			got, err := ChooseContainer(notice.With(t.Context(), &log), pod, c.choice)
			if got != c.want || (err != nil) != (c.want == "") || len(log.Warnings()) != c.warnings {
				t.Errorf("got %q, %v and the warnings %q; want %q", got, err, log.Warnings(), c.want)
			}
		})
	}
}

func TestCheckRunning(t *testing.T) {
	for name, c := range map[string]struct{ container, message, hint string }{
		"running": {container: "main"},
		"ended":   {"init", "Pod container init is not started", "In a/b, it ended with exit code 0."},
		"missing": {"typo", "Pod has no container typo", "a/b has init, main."},
	} {
		t.Run(name, func(t *testing.T) {
			pod := podWith(completed, running)
			pod.Namespace = "a"
			pod.Name = "b"
			err := checkRunning(pod, c.container)
			if messageOf(err) != c.message || notice.HintOf(err) != c.hint {
				t.Errorf("got %v, with the hint %q", err, notice.HintOf(err))
			}
		})
	}
}
