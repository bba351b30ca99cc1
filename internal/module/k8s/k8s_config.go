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

func runK8sConfig(ctx context.Context, t *task.Task, o *k8sConfigOptions) (ansible.Result, error) {
	object, err := o.emptyObject()
	if err != nil {
		return nil, err
	}
	var keepKeys error
	if o.State == apply.Present || o.AppendHash {
		keepKeys, err = o.fill(ctx, t, object)
		if err != nil {
			return nil, err
		}
	}
	client, err := o.Connect(ctx, t)
	if err != nil {
		return nil, err
	}
	// A replace would also drop the labels, owners and finalizers of others.
	applier := &apply.Applier{Client: client, State: o.State, ExactFields: configmap.Fields, KeepKeys: keepKeys, DryRun: t.CheckMode, Strict: o.Strict}
	o.keepGenerated(t, applier)
	result, err := definitions.Apply(ctx, t, applier, []*unstructured.Unstructured{object}, redact.HiddenFields{})
	result["name"] = object.GetName()
	if answer, answered := result["result"].(map[string]any); answered {
		result["result"], _ = redact.Secret(answer, nil)
	}
	return result, err
}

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

// fill returns as keepKeys why the task must remove no key, if one of its sources gave none.
func (o *k8sConfigOptions) fill(ctx context.Context, t *task.Task, object *unstructured.Unstructured) (keepKeys, err error) {
	sources, err := o.sources(t)
	if err != nil {
		return nil, err
	}
	values, empty, err := sources.Read(ctx)
	if err != nil {
		return nil, err
	}
	if err := o.generate(values); err != nil {
		return nil, err
	}
	if o.Generate != nil && len(o.Generate) == 0 || t.ArgIsNull("generate") {
		empty = append(empty, "generate")
	}
	if o.Files != nil && len(o.Files) == 0 {
		empty = append(empty, "files")
	}
	if o.EnvFiles != nil && len(o.EnvFiles) == 0 {
		empty = append(empty, "env_files")
	}
	if len(empty) > 0 {
		keepKeys = fmt.Errorf("%s is empty, so the object would lose keys. Check the paths and globs; to remove keys on purpose, "+
			"leave that option out, and set literals: {} if no other remains", strings.Join(empty, " and "))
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

// sources refuses what an empty variable leaves, since going on would remove keys.
func (o *k8sConfigOptions) sources(t *task.Task) (sources configmap.Sources, err error) {
	switch {
	case o.Files == nil && o.Directory == nil && o.EnvFiles == nil && o.Literals == nil && o.Generate == nil:
		return sources, errors.New("one of the following is required: files, directory, env_files, literals, generate; for an object with no keys, set literals: {}")
	case o.Directory != nil && *o.Directory == "", slices.Contains(o.EnvFiles, ""):
		return sources, errors.New("a path in directory or env_files is empty; name one, or omit the option")
	case o.Directory != nil:
		sources.Directory = *o.Directory
	}
	for i, text := range o.Files {
		source, err := configmap.ParseFile(text)
		source.Path = file.Expand(source.Path)
		if _, missing := os.Lstat(source.Path); missing != nil && !isSafeToQuote(source, text, o.Kind) {
			return sources, fmt.Errorf("files: Could not find or access the file of item %d, which is not shown since it may be a secret. "+
				"An item must be PATH or KEY=PATH; to give the content itself, use literals", i+1)
		}
		if err != nil {
			return sources, fmt.Errorf("files: %w", err)
		}
		sources.Files = append(sources.Files, source)
	}
	for i, path := range o.EnvFiles {
		if _, missing := os.Lstat(path); missing != nil && strings.Contains(path, "=") {
			return sources, fmt.Errorf("env_files: item %d is no path, and is not shown since it may be a secret. To give a value itself, use literals", i+1)
		}
	}
	sources.EnvFiles = o.EnvFiles
	sources.Decrypted = t.Decrypted
	sources.Literals, err = options.StringMap("literals", o.Literals)
	return sources, err
}

// fileName matches a short relative or absolute path that ends in an extension.
var fileName = regexp.MustCompile(`^[\w./~@+-]{0,100}\.[A-Za-z]\w{0,9}$`)

// isSafeToQuote reports whether an item of files that names no file is surely a path, and not the content that was meant for literals.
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
	return source.Key == "" && fileName.MatchString(item)
}

const defaultGeneratedLength = 32

// generate draws a value for each key. keepGenerated drops it again if the Secret has the key by then.
func (o *k8sConfigOptions) generate(values configmap.Values) error {
	switch {
	case len(o.Generate) == 0:
	case o.Kind != "Secret":
		return errors.New("generate makes secrets, which a ConfigMap would show to anyone: set kind: Secret")
	case o.AppendHash:
		return errors.New("generate cannot stand beside append_hash, since each new name would lose the values")
	}
	for _, key := range slices.Sorted(maps.Keys(o.Generate)) {
		length, characters, err := parseRecipe(o.Generate[key])
		if err == nil {
			err = values.Generate(key, length, characters)
		}
		if err != nil {
			return fmt.Errorf("generate: %q: %w", key, err)
		}
	}
	return nil
}

func parseRecipe(given any) (length int64, characters string, err error) {
	recipe, isMapping := given.(map[string]any)
	if !isMapping && given != nil {
		return 0, "", errors.New("give a mapping such as {length: 24}")
	}
	length = defaultGeneratedLength
	characters = configmap.Alphanumerics
	for name, value := range recipe {
		switch text, isText := value.(string); {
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

// keepGenerated ties every write to the version that was read, so that of several racing tasks one draws and all keep its value.
func (o *k8sConfigOptions) keepGenerated(t *task.Task, applier *apply.Applier) {
	if len(o.Generate) == 0 {
		return
	}
	applier.RequireResourceVersion = true
	applier.KeepLive = func(wanted, live *unstructured.Unstructured, _ func(...string) bool) {
		t.Mask.Object(live)
		for key := range o.Generate {
			configmap.KeepValue(wanted, live, key)
		}
	}
}
