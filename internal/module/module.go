// Package module holds the collection's modules: options in, a call to a domain package, the result out.
package module

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"

	"kubeplay"
	"kubeplay/internal/ansible"
)

type module struct {
	spec    func() (ansible.Spec, error)
	rules   ansible.Rules
	options reflect.Type
	run     func(ctx context.Context, t *task, options any) (ansible.Result, error)
}

var modules = map[string]module{}

// register adds the module that plugins/modules/NAME.py documents. O is its options, as ansible.Binder fills them.
// run may return a result beside an error, for the keys that a failure keeps.
// A task counts as a write to the cluster unless O has a method onlyReads that returns true.
func register[O any](name string, rules ansible.Rules, run func(context.Context, *task, *O) (ansible.Result, error)) {
	rules.Empty = emptyRulesOf(name, reflect.TypeFor[O]())
	modules[name] = module{
		spec: sync.OnceValues(func() (ansible.Spec, error) {
			return ansible.LoadSpec(kubeplay.Collection, "plugins/modules/"+name+".py")
		}),
		rules:   rules,
		options: reflect.TypeFor[O](),
		run: func(ctx context.Context, t *task, options any) (ansible.Result, error) {
			return run(ctx, t, options.(*O))
		},
	}
}

// calls serve the collection's other plugins, whose options Ansible has already checked.
var calls = map[string]func(context.Context, *task) (ansible.Result, error){}

// registerCall adds a call whose arguments encoding/json fills into A.
func registerCall[A any](name string, run func(context.Context, *task, *A) (ansible.Result, error)) {
	calls[name] = func(ctx context.Context, t *task) (ansible.Result, error) {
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
}

// Names lists the modules.
func Names() []string {
	return slices.Sorted(maps.Keys(modules))
}
