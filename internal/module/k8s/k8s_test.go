package k8s

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"kubeplay/internal/apply"
	"kubeplay/internal/task"
	"kubeplay/internal/task/definitions"
	"kubeplay/internal/task/options"
)

func taskWith(args map[string]any) *task.Task {
	return &task.Task{Request: task.Request{Args: args}}
}

func TestCheckCombinations(t *testing.T) {
	for name, c := range map[string]struct {
		options   k8sOptions
		wantError string
	}{
		"patch_all": {options: k8sOptions{State: apply.Patched, PatchAll: true}},
		"patch_all when present": {
			options:   k8sOptions{State: apply.Present, PatchAll: true},
			wantError: "needs state: patched",
		},
		"patch_all with force": {
			options:   k8sOptions{State: apply.Patched, PatchAll: true, Force: true},
			wantError: "force or apply",
		},
		"a subresource in a delete": {
			options:   k8sOptions{State: apply.Absent, Subresource: "status"},
			wantError: "can only be updated",
		},
		"a subresource with client-side apply": {
			options:   k8sOptions{State: apply.Present, Subresource: "status", Apply: true},
			wantError: "add server_side_apply",
		},
	} {
		t.Run(name, func(t *testing.T) { checkError(t, c.options.checkCombinations(t.Context()), c.wantError) })
	}
}

func TestCheckPrune(t *testing.T) {
	for name, c := range map[string]struct {
		change    func(*k8sOptions)
		args      map[string]any
		wantError string
	}{
		"a valid set":      {change: func(*k8sOptions) {}},
		"deleting the set": {change: func(o *k8sOptions) { o.State = apply.Absent }},
		"deleting with a null name": {
			change:    func(o *k8sOptions) { o.State = apply.Absent },
			args:      map[string]any{"name": nil},
			wantError: "removes the whole set",
		},
		"an empty selector list":   {change: func(o *k8sOptions) { o.LabelSelectors = []string{} }, wantError: "with label_selectors:"},
		"an invalid set name":      {change: func(o *k8sOptions) { o.Prune.Set = "Web" }, wantError: `prune.set "Web"`},
		"an empty prune.namespace": {change: func(o *k8sOptions) { o.Prune.Namespace = new("") }, wantError: "needs a namespace"},
	} {
		t.Run(name, func(t *testing.T) {
			o := k8sOptions{ObjectRef: options.ObjectRef{Namespace: "shop"}, State: apply.Present, Prune: &pruneOptions{Set: "web"}}
			c.change(&o)
			checkError(t, o.checkPrune(taskWith(c.args)), c.wantError)
		})
	}
}

func TestCheckAllNamespaces(t *testing.T) {
	for name, c := range map[string]struct {
		options   k8sOptions
		args      map[string]any
		wantError string
	}{
		"with delete_all":     {options: k8sOptions{State: apply.Absent, DeleteAll: true}},
		"without a selection": {options: k8sOptions{State: apply.Absent}, wantError: "needs state: absent"},
		"in a write":          {options: k8sOptions{State: apply.Present, DeleteAll: true}, wantError: "needs state: absent"},
		"with an empty namespace": {
			options:   k8sOptions{State: apply.Absent, DeleteAll: true},
			args:      map[string]any{"namespace": ""},
			wantError: "cannot be combined with namespace",
		},
	} {
		t.Run(name, func(t *testing.T) {
			c.options.AllNamespaces = true
			checkError(t, c.options.checkAllNamespaces(taskWith(c.args), labels.Everything()), c.wantError)
		})
	}
}

func TestSelectEntriesFiltersDefinitions(t *testing.T) {
	var objects []*unstructured.Unstructured
	for _, app := range []string{"web", "db"} {
		object := &unstructured.Unstructured{}
		object.SetName(app)
		object.SetLabels(map[string]string{"app": app})
		objects = append(objects, object)
	}
	o := k8sOptions{State: apply.Present}
	got, err := o.selectEntries(t.Context(), taskWith(nil), nil, objects, labels.SelectorFromSet(labels.Set{"app": "web"}))
	checkError(t, err, "")
	want := []definitions.Entry{{Objects: objects[:1]}, {Filtered: "resource 'kind=,name=db,namespace=' filtered by label_selectors."}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// checkError fails the test unless err contains want. An empty want means no error.
func checkError(t *testing.T, err error, want string) {
	t.Helper()
	if (err != nil) != (want != "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want %q", err, want)
	}
}
