package k8s

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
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
	if response, ok := result["result"].(map[string]any); ok {
		result["result"], _ = redact.ForDiff(response, nil)
	}
	return result, err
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

// defaultGeneratedLength is the number of characters in a generated value whose spec has no length.
const defaultGeneratedLength = 32

// generateValues adds a random value for each key in generate. keepGenerated discards it if the live Secret already has that key.
func (o *k8sConfigOptions) generateValues(values configmap.Values) error {
	switch {
	case len(o.Generate) == 0:
	case o.Kind != "Secret":
		return errors.New("generate makes secrets, which a ConfigMap would show to anyone: set kind: Secret")
	case o.AppendHash:
		return errors.New("generate cannot be combined with append_hash, since each new name would lose the values")
	}
	for _, key := range slices.Sorted(maps.Keys(o.Generate)) {
		length, characters, err := parseGenerateSpec(o.Generate[key])
		if err == nil {
			err = values.Generate(key, length, characters)
		}
		if err != nil {
			return fmt.Errorf("generate: %q: %w", key, err)
		}
	}
	return nil
}

// parseGenerateSpec parses the value of one key in generate, which is null or a mapping with length and characters.
// What is left out defaults to defaultGeneratedLength, and to letters and digits.
func parseGenerateSpec(given any) (length int64, characters string, err error) {
	spec, isMapping := given.(map[string]any)
	if !isMapping && given != nil {
		return 0, "", errors.New("give a mapping such as {length: 24}")
	}
	length = defaultGeneratedLength
	characters = configmap.Alphanumerics
	for name, value := range spec {
		text, isText := value.(string)
		switch {
		case name == "length":
			length, err = strconv.ParseInt(fmt.Sprint(value), 10, 64)
			if err != nil {
				return 0, "", errors.New("length must be a whole number")
			}
		case name == "characters" && isText:
			characters = text
		case name == "characters":
			return 0, "", errors.New("characters must be text; quote it")
		default:
			return 0, "", fmt.Errorf("%q is not one of length and characters", name)
		}
	}
	return length, characters, nil
}

// keepGenerated makes the applier keep the live value of each generated key.
// Every write has a resourceVersion precondition, so that if several tasks race, one value wins and all of them keep it.
func (o *k8sConfigOptions) keepGenerated(t *task.Task, applier *apply.Applier) {
	if len(o.Generate) == 0 {
		return
	}
	applier.RequireResourceVersion = true
	applier.KeepLive = func(desired, live *unstructured.Unstructured, _ func(...string) bool) {
		t.Mask.Object(live)
		for key := range o.Generate {
			configmap.KeepValue(desired, live, key)
		}
	}
}
