// Package job runs a Job once, waits for it, and removes it.
package job

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kubeplay/internal/base/nested"
	"kubeplay/internal/cluster"
)

// FromImage defines a Job of one container.
func FromImage(image string) *unstructured.Unstructured {
	containers := []any{map[string]any{"name": "main", "image": image}}
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "batch/v1",
		"kind":       "Job",
		"spec":       map[string]any{"template": map[string]any{"spec": map[string]any{"containers": containers}}},
	}}
}

// FromCronJob defines a Job as `kubectl create job --from` does, but with no owner reference,
// since the CronJob's history limit could delete the Job before its log is read.
func FromCronJob(ctx context.Context, client *cluster.Client, namespace, name string) (*unstructured.Unstructured, error) {
	resource, err := client.ResolveGroupKind(ctx, schema.GroupKind{Group: "batch", Kind: "CronJob"})
	if err != nil {
		return nil, err
	}
	cronJob, err := client.Objects(resource, namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("cannot read CronJob %s/%s: %w", namespace, name, err)
	}
	template := &unstructured.Unstructured{Object: nested.Map(cronJob.Object, "spec", "jobTemplate")}
	job := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "batch/v1", "kind": "Job", "spec": template.Object["spec"]}}
	job.SetGenerateName(name + "-")
	job.SetLabels(template.GetLabels())
	annotations := map[string]string{"cronjob.kubernetes.io/instantiate": "manual"}
	maps.Copy(annotations, template.GetAnnotations())
	job.SetAnnotations(annotations)
	return job, nil
}

// Override sets the command of the Job's first container, unless argv is nil, and adds or replaces its environment variables.
// Setting the command also removes the container's args. Each $ is escaped, so that Kubernetes expands nothing in the new values.
func Override(job *unstructured.Unstructured, argv []string, variables map[string]string) error {
	containers := nested.Maps(job.Object, "spec", "template", "spec", "containers")
	if len(containers) == 0 {
		return errors.New("the Job has no spec.template.spec.containers")
	}
	// Escape each $, since Kubernetes would expand $(NAME), and turn $$ into $.
	literal := strings.NewReplacer("$", "$$").Replace
	if argv != nil {
		command := make([]any, len(argv))
		for i, word := range argv {
			command[i] = literal(word)
		}
		containers[0]["command"] = command
		delete(containers[0], "args")
	}
	if len(variables) == 0 {
		return nil
	}
	// They come first, so that the Job's own variables may refer to them.
	var env []any
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		env = append(env, map[string]any{"name": name, "value": literal(variables[name])})
	}
	for _, entry := range nested.Maps(containers[0], "env") {
		if _, replaced := variables[nested.Text(entry, "name")]; !replaced {
			env = append(env, entry)
		}
	}
	containers[0]["env"] = env
	return nil
}
