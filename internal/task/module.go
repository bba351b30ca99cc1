// Package task holds what every module shares: how a module is declared, how one task is run, and how its result is built and masked.
package task

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"sync"

	"kubeplay"
	"kubeplay/internal/ansible"
)

// Module is one of the collection's Ansible modules.
type Module struct {
	Name string
	// Rules are the checks of the arguments that the DOCUMENTATION block cannot express.
	Rules ansible.Rules
	// Options is the struct type that the arguments are bound to.
	Options reflect.Type
	// Spec returns the option spec from the module's DOCUMENTATION block.
	Spec func() (ansible.Spec, error)
	// ListsChanges reports whether the module's RETURN block has `changes`. Each of its results then has that list, even if it is empty.
	ListsChanges func() bool

	// run takes a pointer to a value of the type Options.
	run func(ctx context.Context, t *Task, options any) (ansible.Result, error)
}

// NewModule returns the module that plugins/modules/NAME.py documents. O is its options struct, which ansible.Binder fills.
// run may return a result together with an error, and the failed task then keeps that result's keys.
// Each task of the module counts as a write to the cluster, unless *O implements ReadOnly.
func NewModule[O any](name string, rules ansible.Rules, run func(context.Context, *Task, *O) (ansible.Result, error)) Module {
	path := "plugins/modules/" + name + ".py"
	return Module{
		Name:    name,
		Rules:   rules,
		Options: reflect.TypeFor[O](),
		Spec: sync.OnceValues(func() (ansible.Spec, error) {
			return ansible.LoadSpec(kubeplay.Collection, path)
		}),
		ListsChanges: sync.OnceValue(func() bool { return ansible.DocumentsResult(kubeplay.Collection, path, "changes") }),
		run: func(ctx context.Context, t *Task, options any) (ansible.Result, error) {
			return run(ctx, t, options.(*O))
		},
	}
}

// ReadOnly is implemented by the options of a module that does not always write to the cluster.
// If an empty option leaves the cluster ambiguous, a task that only reads gets a warning, while any other task fails.
type ReadOnly interface {
	// OnlyReads reports whether a task with these options leaves the cluster unchanged.
	OnlyReads() bool
}

// bindAndRun checks the task's arguments, binds them to a new options struct, and runs the module with it.
// Binding also updates the task's mask, and notes in t.ambiguity an empty option that may have been meant to choose the cluster.
func (m Module) bindAndRun(ctx context.Context, t *Task) (ansible.Result, error) {
	if m.ListsChanges != nil && m.ListsChanges() {
		t.changes = []map[string]any{}
	}
	args, isMapping := t.Args.(map[string]any)
	if !isMapping && t.Args != nil {
		return nil, errors.New("the arguments must be a mapping of option names to values")
	}
	spec, err := m.Spec()
	if err != nil {
		return nil, err
	}
	options := reflect.New(m.Options).Interface()
	binder := ansible.Binder{
		Module:      m.Name,
		Spec:        spec,
		Rules:       m.Rules,
		Mask:        &t.Mask,
		OnAmbiguous: func(cause string) { t.ambiguity = cause },
	}
	if err := binder.Bind(ctx, args, options); err != nil {
		return nil, err
	}
	if reader, ok := options.(ReadOnly); ok && reader.OnlyReads() {
		t.ambiguity = ""
	}
	t.exemptNamesFromMask()
	return m.run(ctx, t, options)
}

// Call is an entry point for one of the collection's plugins that is not a module, such as a lookup or the connection.
type Call struct {
	Name string

	run func(ctx context.Context, t *Task) (ansible.Result, error)
}

// NewCall returns a call whose arguments encoding/json decodes into A. They are not checked against a spec.
func NewCall[A any](name string, run func(context.Context, *Task, *A) (ansible.Result, error)) Call {
	decodeAndRun := func(ctx context.Context, t *Task) (ansible.Result, error) {
		var args A
		encoded, err := json.Marshal(t.Args)
		if err == nil {
			err = json.Unmarshal(encoded, &args)
		}
		if err != nil {
			return nil, fmt.Errorf("an option has the wrong type: %w", err)
		}
		return run(ctx, t, &args)
	}
	return Call{Name: name, run: decodeAndRun}
}
