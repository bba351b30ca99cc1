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

// EmptyRule handles options that are given but empty, where that would make a task affect more objects or another target. An
// empty value that no rule names either changes nothing, or is rejected by its module.
type EmptyRule struct {
	Options []string
	// Variables are environment variables to check for an option that has no value, after those in its env tag.
	Variables []string
	// Effect completes "so the task ...".
	Effect string
	// Outcome is what happens to a task that has the empty value.
	Outcome EmptyOutcome
	// Null makes a null count as empty too. Otherwise a null means "not given", as it does in Ansible.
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
	// Warn treats the option as omitted, with a warning.
	Warn
	// FailIfStrict is Fail if strict is set, and otherwise Warn.
	FailIfStrict
	// FailIfAmbiguous is Warn, and also calls Binder.OnAmbiguous. Only the kubeconfig shows whether the target is ambiguous.
	FailIfAmbiguous
)

// Values are a task's arguments by option name, with their fallbacks and defaults.
type Values map[string]any

// Any reports whether at least one of the options has a value other than null, false or an empty one.
func (v Values) Any(options ...string) bool {
	return slices.ContainsFunc(options, func(option string) bool {
		value := v[option]
		return value != nil && value != false && !isEmpty(value)
	})
}

// isEmpty reports whether a value is a blank string, an empty mapping, or a list that holds only such values.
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

// EmptyError returns the error for an empty value that would widen a task or change its target. effect completes "the task
// ...".
func EmptyError(cause, effect string) error {
	return fmt.Errorf("%s, which is rejected: the task %s without it. Give it a value, or leave it out with omit", cause, effect)
}

// WarnAboutEmpty warns that an empty value is treated as omitted. effect completes "so the task ...".
func WarnAboutEmpty(ctx context.Context, cause, effect string) {
	notice.Warn(ctx, "%s, so the task %s. If that is meant, leave it out with omit.", cause, effect)
}

// checkEmpty returns an error or adds a warning for each empty option that Rules.Empty names, as the option's rule says.
// For a FailIfAmbiguous rule it also calls OnAmbiguous. args are the arguments as given, and values include fallbacks and defaults.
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
			variables := slices.Concat(strings.Fields(fields[option].Tag.Get("env")), rule.Variables)
			cause, isNull := b.emptyCause(option, args, variables)
			switch {
			case cause == "" || (isNull && !rule.Null):
				continue
			case rule.Outcome == Fail:
				return EmptyError(cause, rule.Effect)
			case rule.Outcome == FailIfStrict && strict:
				return fmt.Errorf("strict is set, and %w", EmptyError(cause, rule.Effect))
			case rule.Outcome == FailIfAmbiguous && b.OnAmbiguous != nil:
				b.OnAmbiguous(cause)
			}
			WarnAboutEmpty(ctx, cause, rule.Effect)
		}
	}
	return nil
}

// emptyCause describes the argument or variable that leaves an option empty, under the name that the user wrote. cause is ""
// if the option has a value or was not given. isNull is true if the cause is a null argument.
func (b Binder) emptyCause(option string, args map[string]any, variables []string) (cause string, isNull bool) {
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
		value, set := os.LookupEnv(variable)
		if value != "" && isNull {
			// The variable fills in for the null.
			return "", false
		}
		if value != "" {
			break
		}
		if set && (cause == "" || isNull) {
			cause = fmt.Sprintf("The variable %s, which stands for %s, is empty", variable, option)
			isNull = false
		}
	}
	return cause, isNull
}
