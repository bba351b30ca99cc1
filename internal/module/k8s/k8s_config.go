package k8s

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/ansible"
	"kubeplay/internal/apply"
	"kubeplay/internal/base/file"
	"kubeplay/internal/manifest/configmap"
	"kubeplay/internal/redact"
	"kubeplay/internal/task"
	"kubeplay/internal/task/definitions"
	"kubeplay/internal/task/options"
)

var k8sConfigModule = task.NewModule("k8s_config", ansible.Rules{Empty: options.ClusterRules}, runK8sConfig)

type k8sConfigOptions struct {
	options.Cluster

	Annotations map[string]any `option:"annotations"`
	AppendHash  bool           `option:"append_hash"`
	Directory   *string        `option:"directory"`
	EnvFiles    []string       `option:"env_files"`
	Files       []string       `option:"files"`
	Generate    map[string]any `option:"generate"`
	Kind        string         `option:"kind"`
	Labels      map[string]any `option:"labels"`
	Literals    map[string]any `option:"literals"`
	Name        string         `option:"name"`
	Namespace   string         `option:"namespace"`
	State       apply.State    `option:"state"`
	Type        string         `option:"type"`

	// generators holds the parsed entries of Generate.
	generators []*configmap.Generator
}

// runK8sConfig writes or deletes a ConfigMap or Secret whose data comes from files, literals and generated values.
func runK8sConfig(ctx context.Context, t *task.Task, o *k8sConfigOptions) (ansible.Result, error) {
	object, err := o.emptyObject()
	if err != nil {
		return nil, err
	}
	var keepKeys error
	if o.State == apply.Present || o.AppendHash {
		keepKeys, err = o.fillData(ctx, t, object)
		if err != nil {
			return nil, err
		}
	}
	client, err := o.Connect(ctx, t)
	if err != nil {
		return nil, err
	}
	// Only the data is replaced. Replacing the object would also drop the labels, owners and finalizers that others have added.
	applier := &apply.Applier{
		Client:      client,
		State:       o.State,
		ExactFields: configmap.Fields,
		KeepKeys:    keepKeys,
		DryRun:      t.CheckMode,
		Strict:      o.Strict,
	}
	o.keepGenerated(t, applier)
	result, err := definitions.Apply(ctx, t, applier, []*unstructured.Unstructured{object}, redact.HiddenFields{})
	result["name"] = object.GetName()
	response, responded := result["result"].(map[string]any)
	if !responded {
		return result, err
	}
	result["result"], _ = redact.ForDiff(response, nil)
	if err != nil || o.State == apply.Absent {
		return result, err
	}
	// The response has what is stored: the generated values that were kept, and what a webhook has changed.
	checksum, err := configmap.Checksum(&unstructured.Unstructured{Object: response})
	if err != nil {
		return result, err
	}
	t.Mask.Exempt(checksum)
	result["checksum"] = checksum
	return result, nil
}

// emptyObject returns the ConfigMap or Secret with its metadata and type, but no data.
// It rejects an empty name, and a type on a ConfigMap.
func (o *k8sConfigOptions) emptyObject() (*unstructured.Unstructured, error) {
	switch {
	case o.Name == "":
		return nil, errors.New("name must not be empty")
	case o.Type != "" && o.Kind != "Secret":
		return nil, errors.New("only a Secret has a type; set kind: Secret, or drop type")
	}
	labels, err := options.StringMap("labels", o.Labels)
	if err != nil {
		return nil, err
	}
	annotations, err := options.StringMap("annotations", o.Annotations)
	if err != nil {
		return nil, err
	}
	object := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": o.Kind}}
	object.SetName(o.Name)
	object.SetNamespace(o.Namespace)
	object.SetLabels(labels)
	object.SetAnnotations(annotations)
	if o.Type != "" {
		object.Object["type"] = o.Type
	}
	return object, nil
}

// fillData puts the keys of all sources into the object, and appends the hash to its name if the task asks for that.
// If one source is empty, keepKeys is the error for a write that would remove keys. If all are, that error is returned at once.
func (o *k8sConfigOptions) fillData(ctx context.Context, t *task.Task, object *unstructured.Unstructured) (keepKeys, err error) {
	sources, err := o.sources(t)
	if err != nil {
		return nil, err
	}
	values, emptySources, err := sources.Read(ctx)
	if err != nil {
		return nil, err
	}
	if err := o.generateValues(values); err != nil {
		return nil, err
	}
	emptySources = append(emptySources, o.emptyOptions(t)...)
	if len(emptySources) > 0 {
		keepKeys = fmt.Errorf("%s is empty, so the object would lose keys. Check the paths and globs; to remove keys on purpose, "+
			"leave that option out, and set literals: {} if no other remains", strings.Join(emptySources, " and "))
		if len(values) == 0 {
			return nil, keepKeys
		}
	}
	if o.Kind == "Secret" {
		for _, value := range values {
			t.Mask.SecretValue(string(value))
		}
	}
	values.Fill(object)
	if o.AppendHash {
		err = configmap.AppendFullHash(object)
	}
	return keepKeys, err
}

// emptyOptions returns those of generate, files and env_files that the task gave without any item.
func (o *k8sConfigOptions) emptyOptions(t *task.Task) []string {
	var empty []string
	if o.Generate != nil && len(o.Generate) == 0 || t.ArgIsNull("generate") {
		empty = append(empty, "generate")
	}
	if o.Files != nil && len(o.Files) == 0 {
		empty = append(empty, "files")
	}
	if o.EnvFiles != nil && len(o.EnvFiles) == 0 {
		empty = append(empty, "env_files")
	}
	return empty
}

// sources translates the options into the sources of the object's keys.
// It rejects a task with no source or with an empty path, as an empty variable leaves it, because the write would remove keys.
func (o *k8sConfigOptions) sources(t *task.Task) (sources configmap.Sources, err error) {
	switch {
	case o.Files == nil && o.Directory == nil && o.EnvFiles == nil && o.Literals == nil && o.Generate == nil:
		return sources, errors.New("one of the following is required: files, directory, env_files, literals, generate; " +
			"for an object with no keys, set literals: {}")
	case o.Directory != nil && *o.Directory == "", slices.Contains(o.EnvFiles, ""):
		return sources, errors.New("a path in directory or env_files is empty; name one, or omit the option")
	case o.Directory != nil:
		sources.Directory = *o.Directory
	}
	for i, text := range o.Files {
		source, err := configmap.ParseFile(text)
		source.Path = file.Expand(source.Path)
		if _, statErr := os.Lstat(source.Path); statErr != nil && !isSafeToQuote(source, text, o.Kind) {
			return sources, fmt.Errorf("files: Could not find or access the file of item %d, which is not shown since it may be a secret. "+
				"An item must be PATH or KEY=PATH; to give the content itself, use literals", i+1)
		}
		if err != nil {
			return sources, fmt.Errorf("files: %w", err)
		}
		sources.Files = append(sources.Files, source)
	}
	for i, path := range o.EnvFiles {
		if _, statErr := os.Lstat(path); statErr != nil && strings.Contains(path, "=") {
			return sources, fmt.Errorf("env_files: item %d is no path, and is not shown since it may be a secret. "+
				"To give a value itself, use literals", i+1)
		}
	}
	sources.EnvFiles = o.EnvFiles
	sources.Decrypted = t.Decrypted
	sources.Literals, err = options.StringMap("literals", o.Literals)
	return sources, err
}

// fileNamePattern matches a short relative or absolute path that ends in an extension.
var fileNamePattern = regexp.MustCompile(`^[\w./~@+-]{0,100}\.[A-Za-z]\w{0,9}$`)

// isSafeToQuote reports whether an error may show an item of files that names no existing file.
// It may only if the item is surely a path, and not secret content that was meant for literals.
func isSafeToQuote(source configmap.File, item, kind string) bool {
	if strings.ContainsAny(item, "\r\n") {
		return false
	}
	if kind != "Secret" {
		return true
	}
	directory, _ := filepath.Split(source.Path)
	if _, err := os.Stat(directory); err == nil && directory != "/" {
		return true
	}
	return source.Key == "" && fileNamePattern.MatchString(item)
}
