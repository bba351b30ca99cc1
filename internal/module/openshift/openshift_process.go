package openshift

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/ansible"
	"kubeplay/internal/apply"
	"kubeplay/internal/base/decode"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
	"kubeplay/internal/manifest"
	"kubeplay/internal/openshift"
	"kubeplay/internal/openshift/template"
	"kubeplay/internal/redact"
	"kubeplay/internal/task"
	"kubeplay/internal/task/definitions"
	"kubeplay/internal/task/options"
)

var processModule = task.NewModule("openshift_process", ansible.Rules{
	MutuallyExclusive: [][]string{{"resource_definition", "src"}},
	Empty:             slices.Concat(options.ClusterRules, processEmptyRules),
}, runProcess)

var processEmptyRules = []ansible.EmptyRule{
	{
		Options: []string{"namespace_target"},
		Effect:  "writes only to the namespaces that the objects name",
		Outcome: ansible.Warn,
		When:    options.StateIsNot("rendered"),
	},
}

type processOptions struct {
	options.Cluster
	options.Waiting

	Definition      any            `option:"resource_definition"`
	Src             string         `option:"src"`
	Name            string         `option:"name"`
	Namespace       string         `option:"namespace"`
	NamespaceTarget string         `option:"namespace_target"`
	ParameterFile   string         `option:"parameter_file"`
	Parameters      map[string]any `option:"parameters"`
	State           string         `option:"state"`
}

// OnlyReads implements task.ReadOnly.
func (o *processOptions) OnlyReads() bool { return o.State == "rendered" }

// runProcess has the server render a Template with the task's parameters. Unless state is rendered, it then writes or deletes the objects.
func runProcess(ctx context.Context, t *task.Task, o *processOptions) (ansible.Result, error) {
	values, err := o.parameterValues(t)
	if err != nil {
		return nil, err
	}
	client, err := o.Connect(ctx, t)
	if err != nil {
		return nil, err
	}
	source, err := o.loadTemplate(ctx, t, client)
	if err != nil {
		return task.StatusKeys(err), err
	}
	if unknown := strings.Join(template.SetParameters(source, values), ", "); unknown != "" {
		if o.Strict {
			return nil, fmt.Errorf("The Template has no parameter named %s", unknown)
		}
		notice.Warn(ctx, "The Template has no parameter named %s.", unknown)
	}
	t.Mask.Template(source)
	rendered, message, err := template.Process(ctx, client, source,
		o.Namespace, source.GetNamespace(), o.NamespaceTarget, client.Namespace())
	if err != nil {
		return task.StatusKeys(err), err
	}
	if o.State == "rendered" {
		if o.Wait {
			notice.Warn(ctx, "wait has no effect unless state is present or absent.")
		}
		return ansible.Result{"resources": rendered, "message": message}, nil
	}
	objects, err := manifest.Objects("the rendered Template", rendered, manifest.Defaults{Namespace: o.NamespaceTarget})
	if err != nil {
		return nil, err
	}
	for _, object := range objects {
		t.Mask.Object(object)
	}
	applier := &apply.Applier{
		Client: client,
		State:  apply.State(o.State),
		Waiter: o.Waiter(ctx, client, o.Strict),
		DryRun: t.CheckMode,
		Strict: o.Strict,
	}
	return definitions.Apply(ctx, t, openshift.Extend(applier, true), objects, redact.HiddenFields{})
}

// loadTemplate returns the Template from src or resource_definition. Without those, it gets the one that name names from the cluster.
func (o *processOptions) loadTemplate(ctx context.Context, t *task.Task, client *cluster.Client) (*unstructured.Unstructured, error) {
	source := definitions.Source{Definition: o.Definition, Src: o.Src}
	if !source.HasSrc() && !source.HasDefinition() {
		if o.Name == "" {
			return nil, errors.New("One of resource_definition, src, or name and namespace must be provided")
		}
		if o.Namespace == "" {
			return nil, errors.New("namespace is required when name is set")
		}
		return template.Get(ctx, client, o.Namespace, o.Name)
	}
	if o.Name != "" {
		notice.Warn(ctx, "name has no effect with src or resource_definition.")
	}
	objects, err := definitions.NewLoader(t, source, options.Seconds(o.RequestTimeout)).Load(ctx, manifest.Defaults{Kind: "Template"})
	switch {
	case err != nil:
		return nil, err
	case len(objects) > 1:
		return nil, errors.New("Multiple Template resources found in src or resource_definition, " +
			"only one Template may be processed at a time")
	case len(objects) == 0 || objects[0].GetKind() != "Template":
		return nil, notice.WithHint(errors.New("Unable to load a Template resource from src or resource_definition"),
			"The k8s module takes other kinds.")
	}
	return objects[0], nil
}

// parameterValues merges parameter_file and parameters, and rejects a name that both have. A value that is not text becomes JSON.
func (o *processOptions) parameterValues(t *task.Task) (map[string]string, error) {
	values := map[string]string{}
	if o.ParameterFile != "" {
		var err error
		values, err = ReadParameterFile(t, o.ParameterFile)
		if err != nil {
			return nil, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(o.Parameters)) {
		if _, twice := values[name]; twice {
			return nil, notice.WithHint(fmt.Errorf("Duplicate value for '%s' detected in parameter file", name),
				"It is also in parameters.")
		}
		switch value := o.Parameters[name].(type) {
		case nil: // The Template's own value stays.
		case string:
			values[name] = value
		default:
			encoded, err := json.Marshal(value)
			if err != nil {
				return nil, fmt.Errorf("parameters.%s: %w", name, err)
			}
			values[name] = string(encoded)
		}
	}
	return values, nil
}

// ReadParameterFile returns the Template parameters in a file of NAME=value lines.
func ReadParameterFile(t *task.Task, path string) (map[string]string, error) {
	text, err := t.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("Error accessing %s. Does the file exist?", path)
	}
	if err != nil {
		return nil, fmt.Errorf("Error loading parameter file: %w", err)
	}
	text, err = decode.Text(text)
	if err != nil {
		return nil, fmt.Errorf("parameter_file %s: %w", path, err)
	}
	values, err := template.ParseParameters(string(text))
	if err != nil {
		return nil, fmt.Errorf("parameter_file %s: %w", path, err)
	}
	return values, nil
}
