package k8s

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/ansible"
	"kubeplay/internal/apply"
	"kubeplay/internal/base/decode"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
	"kubeplay/internal/manifest"
	"kubeplay/internal/task"
	"kubeplay/internal/task/definitions"
	"kubeplay/internal/task/options"
	"kubeplay/internal/workload/job"
)

var k8sJobModule = task.NewModule("k8s_job", ansible.Rules{
	MutuallyExclusive: [][]string{{"image", "definition", "from_cronjob"}},
	RequiredOneOf:     [][]string{{"image", "definition", "from_cronjob"}},
	Empty:             slices.Concat(options.ClusterRules, k8sJobEmptyRules),
}, runK8sJob)

var k8sJobEmptyRules = []ansible.EmptyRule{
	{
		Options: []string{"name"},
		Effect:  "starts a Job under a new name",
		Outcome: ansible.Warn,
	},
}

type k8sJobOptions struct {
	options.Cluster

	Argv        []string       `option:"argv"`
	Definition  any            `option:"definition"`
	Env         map[string]any `option:"env"`
	FromCronJob string         `option:"from_cronjob"`
	Image       string         `option:"image"`
	Keep        bool           `option:"keep"`
	Name        string         `option:"name"`
	Namespace   string         `option:"namespace"`
	WaitTimeout int64          `option:"wait_timeout"`
}

// runK8sJob creates a Job, waits for it to end, and returns its log and exit code.
// It deletes the Job unless keep is set, and adds the values of env to the task's mask. Check mode only validates the Job.
func runK8sJob(ctx context.Context, t *task.Task, o *k8sJobOptions) (ansible.Result, error) {
	variables, err := options.StringMap("env", o.Env)
	switch {
	case err != nil:
		return nil, err
	case o.Argv != nil && (len(o.Argv) == 0 || o.Argv[0] == ""):
		return nil, errors.New("argv is empty: give a command, or leave it out to run the image's own")
	case o.WaitTimeout <= 0:
		return nil, errors.New("wait_timeout must be above zero")
	}
	for _, value := range variables {
		t.Mask.HideLines(value)
	}
	client, err := o.Connect(ctx, t)
	if err != nil {
		return nil, err
	}
	definition, err := o.buildJob(ctx, t, client)
	if err != nil {
		return nil, err
	}
	if err := job.Override(definition, o.Argv, variables); err != nil {
		return nil, err
	}
	if err := definitions.RejectEncrypted(apply.Created, definition); err != nil {
		return nil, err
	}
	runner := job.Runner{Client: client, Timeout: options.Seconds(o.WaitTimeout), Keep: o.Keep, DryRun: t.CheckMode, Strict: o.Strict}
	outcome, err := runner.Run(ctx, definition)
	if outcome == nil {
		return nil, err
	}
	// The Job is only named, since its command and variables may be secret.
	created := task.Named("batch/v1", "Job", definition.GetNamespace(), outcome.Name)
	if t.CheckMode && definition.GetName() == "" {
		// A real run generates another name.
		created.SetName("")
		created.SetGenerateName(cmp.Or(definition.GetGenerateName(), outcome.Name[:strings.LastIndexByte(outcome.Name, '-')+1]))
	}
	if o.Keep {
		t.ListChange(task.Create, created, nil, created.Object)
	}
	result := t.ResultOfOne(true, apply.Title(created), nil, created.Object).With("name", outcome.Name)
	if t.CheckMode {
		notice.Unknown(ctx, "%s runs, and may change anything that it can reach.", apply.Title(created))
		return result.With("msg", "The Job is valid, and would have run if not in check mode."), nil
	}
	log := ansible.WarnIfNotUTF8(ctx, "log", string(outcome.Log))
	if err != nil {
		log = t.Masked(log)
	}
	result["log"] = log
	result["log_lines"] = decode.Lines(log)
	result["pod"] = outcome.Pod
	if outcome.Code != nil {
		result["rc"] = *outcome.Code
	}
	return result, err
}

// buildJob returns the Job from definition, image or from_cronjob. It fills in the namespace and the name where the Job has none.
func (o *k8sJobOptions) buildJob(ctx context.Context, t *task.Task, client *cluster.Client) (*unstructured.Unstructured, error) {
	var definition *unstructured.Unstructured
	var err error
	namespace := cmp.Or(o.Namespace, client.Namespace())
	switch {
	case o.Definition != nil:
		definition, err = o.loadDefinition(ctx, t)
	case strings.TrimSpace(o.Image+o.FromCronJob) == "":
		err = errors.New("image or from_cronjob is empty: give it a value")
	case o.Image != "":
		definition = job.FromImage(o.Image)
	case namespace != "":
		definition, err = job.FromCronJob(ctx, client, namespace, o.FromCronJob)
	}
	if err != nil {
		return nil, err
	}
	if definition == nil || cmp.Or(definition.GetNamespace(), namespace) == "" {
		return nil, errors.New("Namespace is required: set namespace in the task, the definition or the kubeconfig's context")
	}
	definition.SetNamespace(cmp.Or(definition.GetNamespace(), namespace))
	definition.SetName(cmp.Or(definition.GetName(), o.Name))
	return definition, nil
}

// loadDefinition returns a copy of the one Job that definition must hold.
func (o *k8sJobOptions) loadDefinition(ctx context.Context, t *task.Task) (*unstructured.Unstructured, error) {
	loader := definitions.NewLoader(t, definitions.Source{Definition: o.Definition}, 0)
	objects, err := loader.Load(ctx, manifest.Defaults{APIVersion: "batch/v1", Kind: "Job"})
	if err != nil {
		return nil, err
	}
	if len(objects) != 1 {
		return nil, fmt.Errorf("definition must hold one Job, but holds %d objects; the k8s module takes others", len(objects))
	}
	if kind := objects[0].GetAPIVersion() + " " + objects[0].GetKind(); kind != "batch/v1 Job" {
		return nil, fmt.Errorf("definition must be a batch/v1 Job, not a %s; the k8s module takes other kinds", kind)
	}
	return objects[0].DeepCopy(), nil
}
