package ansible

import (
	"context"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"

	"kubeplay/internal/base/notice"
)

// EmptyRule says that options which are given, but empty, would widen a task or move it. An empty value that no rule
// names changes nothing, or is rejected by its module.
type EmptyRule struct {
	Options []string
	// Variables count like the first option's own, where the task gives none of Options.
	Variables []string
	// Effect completes "so the task ...".
	Effect string
	// Outcome is what becomes of a task that has the empty value.
	Outcome EmptyOutcome
	// Null says that a null counts as empty too. Otherwise it is Ansible's own "not given".
	Null bool
	// When, if set, limits the rule to the tasks in which the empty value matters.
	When func(Values) bool
}

// EmptyOutcome is what an EmptyRule does to a task.
type EmptyOutcome int

// The outcomes.
const (
	// Fail rejects the task.
	Fail EmptyOutcome = iota
	// Warn takes the value as left out, and says so.
	Warn
	// FailIfStrict is Warn, unless the task sets strict.
	FailIfStrict
	// FailIfAmbiguous is Warn, and also calls Binder.OnAmbiguous, since only the kubeconfig shows whether the target is in doubt.
	FailIfAmbiguous
)

// Values are a task's arguments by option name, with their fallbacks and defaults.
type Values map[string]any

// Any reports whether one of the options has a value that is true, or not empty.
func (v Values) Any(options ...string) bool {
	return slices.ContainsFunc(options, func(option string) bool { return v[option] != nil && v[option] != false && !isEmpty(v[option]) })
}

// isEmpty is true of blank text, an empty mapping, and a list of nothing else.
func isEmpty(value any) bool {
	switch value := value.(type) {
	case string:
		return strings.TrimSpace(value) == ""
	case map[string]any:
		return len(value) == 0
	case []any:
		return !slices.ContainsFunc(value, func(item any) bool { return !isEmpty(item) })
	}
	return false
}

// EmptyError returns the error for an empty value that would widen a task or move it. effect completes "the task ...".
func EmptyError(cause, effect string) error {
	return fmt.Errorf("%s, which is rejected: the task %s without it. Give it a value, or leave it out with omit", cause, effect)
}

// WarnOfEmpty warns of an empty value that is taken as left out. effect completes "so the task ...".
func WarnOfEmpty(ctx context.Context, cause, effect string) {
	notice.Warn(ctx, "%s, so the task %s. If that is meant, leave it out with omit.", cause, effect)
}

func (b Binder) checkEmpty(ctx context.Context, args map[string]any, values Values, fields map[string]reflect.StructField) error {
	strict, has := values["strict"].(bool)
	if !has {
		strict, _ = ParseBool(os.Getenv("KUBEPLAY_STRICT"))
	}
	for _, rule := range b.Rules.Empty {
		if rule.When != nil && !rule.When(values) {
			continue
		}
		for _, option := range rule.Options {
			cause, isNull := b.emptiness(option, args, slices.Concat(strings.Fields(fields[option].Tag.Get("env")), rule.Variables))
			switch {
			case cause == "" || isNull && !rule.Null:
				continue
			case rule.Outcome == Fail:
				return EmptyError(cause, rule.Effect)
			case rule.Outcome == FailIfStrict && strict:
				return fmt.Errorf("strict is set, and %w", EmptyError(cause, rule.Effect))
			case rule.Outcome == FailIfAmbiguous && b.OnAmbiguous != nil:
				b.OnAmbiguous(cause)
			}
			WarnOfEmpty(ctx, cause, rule.Effect)
		}
	}
	return nil
}

// emptiness names the argument or the variable that leaves an option empty, as the user spelled it.
func (b Binder) emptiness(option string, args map[string]any, variables []string) (cause string, isNull bool) {
	for _, spelling := range append([]string{option}, b.Spec[option].Aliases...) {
		value, given := args[spelling]
		items, _ := value.([]any)
		switch {
		case isEmpty(value):
			return spelling + " is empty", false
		case slices.ContainsFunc(items, func(item any) bool { return item == "" }):
			return "An item of " + spelling + " is empty", false
		case value != nil:
			return "", false
		case given:
			cause = spelling + " is null"
			isNull = true
		}
	}
	for _, variable := range variables {
		if value, set := os.LookupEnv(variable); value != "" && isNull {
			return "", false
		} else if value != "" {
			break
		} else if set && (cause == "" || isNull) {
			cause = fmt.Sprintf("The variable %s, which stands for %s, is empty", variable, option)
			isNull = false
		}
	}
	return cause, isNull
}
