package openshift

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"kubeplay/internal/ansible"
	"kubeplay/internal/apply"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/openshift/imageimport"
	"kubeplay/internal/task"
	"kubeplay/internal/task/options"
)

var importImageModule = task.NewModule("openshift_import_image", ansible.Rules{
	Empty: slices.Concat(options.ClusterRules, importImageEmptyRules),
}, runImportImage)

var importImageEmptyRules = []ansible.EmptyRule{
	{
		Options: []string{"namespace"},
		Effect:  "has nowhere to import to",
	},
}

type importImageOptions struct {
	options.Cluster

	All             bool   `option:"all"`
	Name            any    `option:"name"`
	Namespace       string `option:"namespace"`
	ReferencePolicy string `option:"reference_policy"`
	Scheduled       bool   `option:"scheduled"`
	Source          string `option:"source"`
	RegistryCerts   *bool  `option:"validate_registry_certs"`
}

// runImportImage imports tags into ImageStreams, one target after another. It stops at the first that fails.
func runImportImage(ctx context.Context, t *task.Task, o *importImageOptions) (ansible.Result, error) {
	targets, err := o.targets(ctx)
	if err != nil {
		return nil, err
	}
	client, err := o.Connect(ctx, t)
	if err != nil {
		return nil, err
	}
	importer := imageimport.Importer{
		Client:        client,
		Namespace:     o.Namespace,
		Source:        o.Source,
		ValidateCerts: o.RegistryCerts,
		All:           o.All,
		Local:         o.ReferencePolicy == "local",
		Scheduled:     o.Scheduled,
		DryRun:        t.CheckMode,
	}
	responses := []any{}
	result := ansible.Result{}
	for _, target := range targets {
		var outcome imageimport.Outcome
		outcome, err = importer.Import(ctx, target)
		if err != nil {
			break
		}
		title := "ImageStream " + o.Namespace + "/" + target.Stream
		responses = append(responses, outcome.Response)
		if !reflect.DeepEqual(outcome.Before, outcome.After) {
			o.addChange(t, result, target.Stream, outcome)
		}
		err = importError(title, outcome)
		if err != nil {
			break
		}
	}
	return result.With("result", responses), err
}

// addChange adds a changed ImageStream to the result and to the task's `changes`.
func (o *importImageOptions) addChange(t *task.Task, result ansible.Result, name string, outcome imageimport.Outcome) {
	stream := task.Named(imageimport.APIVersion, "ImageStream", o.Namespace, name)
	before := map[string]any{"tags": outcome.Before}
	after := map[string]any{"tags": outcome.After}
	t.AddChange(result, apply.Title(stream), before, after)
	if outcome.Before == nil {
		t.ListChange(task.Create, stream, nil, after)
	} else {
		t.ListChange(task.Update, stream, before, after)
	}
}

// importError returns an error that names the tags which were not imported, or nil if all were.
func importError(title string, outcome imageimport.Outcome) error {
	if len(outcome.Failures) == 0 {
		return nil
	}
	remedy := "Check the source and the namespace's pull secrets. " +
		"A registry without a valid certificate needs validate_registry_certs: false."
	if outcome.Imported > 0 {
		remedy = "The other tags were imported. To leave these out, list the tags that you need in name."
	}
	return fmt.Errorf("Failed to import into %s.%s\n%s", title, notice.FormatList("Not imported", outcome.Failures), remedy)
}

// targets parses name, which is one ImageStream or tag, or a list of them.
func (o *importImageOptions) targets(ctx context.Context) ([]imageimport.Target, error) {
	names, isList := o.Name.([]any)
	if !isList {
		names = []any{o.Name}
	}
	targets := make([]imageimport.Target, len(names))
	for i, item := range names {
		name, isText := item.(string)
		if !isText {
			return nil, errors.New("Parameter name should be provided as list or string.")
		}
		var err error
		targets[i], err = imageimport.ParseTarget(name)
		if err != nil {
			return nil, err
		}
		if o.All && targets[i].Tag != "" {
			notice.Warn(ctx, "all has no effect on %s, which names a tag.", name)
		}
	}
	return targets, nil
}
