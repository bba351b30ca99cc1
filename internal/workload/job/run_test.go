package job

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
)

func objectOf(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), &object.Object); err != nil {
		t.Fatal(err)
	}
	return object
}

func TestWithDefaultsSpec(t *testing.T) {
	const never = "template: {spec: {restartPolicy: Never}}"
	for name, c := range map[string]struct {
		keep       bool
		spec, want string
	}{
		"by default":  {want: "backoffLimit: 0, activeDeadlineSeconds: 120, ttlSecondsAfterFinished: 3600"},
		"a kept Job":  {keep: true, want: "backoffLimit: 0"},
		"OnFailure":   {keep: true, spec: "template: {spec: {restartPolicy: OnFailure}}", want: "backoffLimit: 0"},
		"per index":   {keep: true, spec: "backoffLimitPerIndex: 1", want: "backoffLimitPerIndex: 1"},
		"a short TTL": {keep: true, spec: "ttlSecondsAfterFinished: 0", want: "backoffLimit: 0, ttlSecondsAfterFinished: 300"},
		"its own limits": {
			spec: "backoffLimit: 2, activeDeadlineSeconds: 5, ttlSecondsAfterFinished: 900",
			want: "backoffLimit: 2, activeDeadlineSeconds: 5, ttlSecondsAfterFinished: 900",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := Runner{Timeout: time.Minute, Keep: c.keep}.withDefaults(objectOf(t, "spec: {"+c.spec+"}"))
			want := objectOf(t, "spec: {"+c.want+", "+never+"}")
			if diff := cmp.Diff(want.Object["spec"], got.Object["spec"]); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestWithDefaultsIdentifiesEachRun(t *testing.T) {
	definition := objectOf(t, "metadata: {generateName: backup-}")
	first := Runner{}.withDefaults(definition)
	second := Runner{}.withDefaults(definition)
	if !strings.HasPrefix(first.GetName(), "backup-") || definition.GetName() != "" {
		t.Errorf("the Job is named %q, and its definition %q", first.GetName(), definition.GetName())
	}
	if !isRunOf(first, first) || isRunOf(first, second) || isRunOf(first, definition) {
		t.Errorf("the runs have the annotations %v and %v", first.GetAnnotations(), second.GetAnnotations())
	}
}
