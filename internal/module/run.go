package module

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"runtime/debug"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
	"kubeplay/internal/pod/forward"
	"kubeplay/internal/prune"
)

const maxWarnings = 100

// Task is one run of a module, or one call of another plugin.
type Task struct {
	Module          string
	Args            any
	CheckMode, Diff bool
	// Registered is set if the playbook keeps the result with `register`.
	Registered bool
	// Files holds the plain text of the vaulted files that the arguments name, by absolute path.
	Files map[string][]byte
	// Templates holds what Ansible rendered from the `template` option.
	Templates []Template
	// Siblings is set for a task with prune that has several loop items or hosts.
	Siblings prune.Siblings
	// Run is set for a task that opens or closes a port-forward.
	Run forward.Run
	// OnProgress, OnPrompt and OnTrace, if set, get the lines that the task says while it runs.
	OnProgress, OnPrompt, OnTrace func(line string)

	// keep is set in the process that a forward lives in, and gets the forward.
	keep func(*forward.Forward)
}

// Template is one rendered template.
type Template struct {
	Path   string
	Output ansible.Value
	// Blank is set if the template's own file is empty.
	Blank bool
}

// Runner runs tasks, and keeps between them what is slow to get.
type Runner struct {
	pool *cluster.Pool
}

// NewRunner returns a Runner that knows no cluster yet.
func NewRunner() *Runner {
	return &Runner{pool: cluster.NewPool()}
}

// Run runs one task and returns its result as JSON, with secrets masked. A failure is a result too.
func (r *Runner) Run(ctx context.Context, given Task) json.RawMessage {
	return r.Encode(ctx, given).JSON()
}

// Encode is Run for a caller that writes the result out, and so needs no whole copy of it.
func (r *Runner) Encode(ctx context.Context, given Task) ansible.Encoded {
	t := &task{Task: given, pool: r.pool}
	log := &notice.Log{OnProgress: t.masking(t.OnProgress), OnPrompt: t.showPrompt, OnTrace: t.masking(t.OnTrace)}
	result := ansible.Result{"changed": false}
	returned, err := t.run(notice.With(ctx, log))
	maps.Copy(result, returned)
	if err != nil {
		t.fail(result, err)
	}
	if text := log.ContainerLog(); text != nil && result["log"] == nil {
		result["log"] = t.message(*text)
	}
	if warnings := log.Warnings(); len(warnings) > 0 {
		if more := len(warnings) - maxWarnings; more > 0 {
			warnings = append(warnings[:maxWarnings], fmt.Sprintf("%d more warnings are left out.", more))
		}
		for i, warning := range warnings {
			warnings[i] = t.message(warning)
		}
		result["warnings"] = warnings
	}
	encoded, err := result.Encode(&t.mask)
	if err != nil {
		encoded, _ = ansible.Failure(fmt.Sprintf("The result cannot be written as JSON: %v", err)).Encode(&t.mask)
	}
	return encoded
}

func (t *task) masking(say func(string)) func(string) {
	if say == nil {
		return nil
	}
	return func(line string) { say(notice.Printable(t.message(line))) }
}

// showPrompt shows a line of a credential plugin's prompt, with its URLs whole.
func (t *task) showPrompt(line string) {
	if t.OnPrompt != nil {
		t.OnPrompt(notice.Printable(t.withoutSecrets(line)))
	}
}

func (t *task) run(ctx context.Context) (result ansible.Result, err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("kubeplay met an internal error in %s, and the task may be partly done; please report it: %v\n%s", t.Module, value, debug.Stack())
		}
	}()
	if call, isCall := calls[t.Module]; isCall {
		return call(ctx, t)
	}
	m, known := modules[t.Module]
	if !known {
		return nil, fmt.Errorf("there is no module %q; the modules are %s", t.Module, strings.Join(Names(), ", "))
	}
	args, isMapping := t.Args.(map[string]any)
	if !isMapping && t.Args != nil {
		return nil, errors.New("the arguments must be a mapping of option names to values")
	}
	spec, err := m.spec()
	if err != nil {
		return nil, err
	}
	options := reflect.New(m.options).Interface()
	binder := ansible.Binder{Module: t.Module, Spec: spec, Rules: m.rules, Mask: &t.mask}
	binder.OnAmbiguous = func(cause string) { t.ambiguity = cause }
	if err := binder.Bind(ctx, args, options); err != nil {
		return nil, err
	}
	if reader, mayRead := options.(interface{ onlyReads() bool }); mayRead && reader.onlyReads() {
		t.ambiguity = ""
	}
	t.keepNamesReadable(args)
	return m.run(ctx, t, options)
}

func (t *task) fail(result ansible.Result, err error) {
	result["failed"] = true
	maps.Copy(result, t.describe(err))
	// A program that failed may have printed a secret.
	if stderr, has := result["stderr"].(ansible.Output); has {
		stdout, _ := result["stdout"].(ansible.Output)
		result.WithOutput(string(stdout), t.masked(string(stderr)))
	}
}

// describe returns the keys by which playbooks tell one failure from another.
func (t *task) describe(err error) ansible.Result {
	failure := ansible.Result{"msg": t.message(err.Error())}
	if hint := notice.HintOf(err); hint != "" {
		failure["hint"] = t.message(hint)
	}
	var refusal apierrors.APIStatus
	if errors.As(err, &refusal) {
		failure["reason"] = http.StatusText(int(refusal.Status().Code))
	}
	return failure
}
