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
// names changes nothing, or is refused by its module.
type EmptyRule struct {
	Options []string
	// Variables count like the first option's own, where the task gives none of Options.
	Variables []string
	// Effect completes "so the task ...".
	Effect string
	// Refuse is for what no working playbook relies on. Otherwise the task warns, and fails only under strict.
	Refuse bool
	// Null says that a null counts too, though never for more than a warning, since it is Ansible's own "not given".
	Null bool
	// When, if set, limits the rule to the tasks in which the empty value matters.
	When func(Values) bool
}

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

// Tolerate warns of an empty value that playbooks may rely on, or refuses it under strict.
func Tolerate(ctx context.Context, strict bool, cause, effect string) error {
	if strict {
		return fmt.Errorf("%s, which strict refuses: the task %s without it. Give it a value, or leave it out with omit", cause, effect)
	}
	notice.Warn(ctx, "%s, so the task %s. If that is meant, leave it out with omit. Set strict to make this a failure.", cause, effect)
	return nil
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
			case rule.Refuse && !isNull:
				return fmt.Errorf("%s, which is refused: the task %s without it. Give it a value, or leave it out with omit", cause, rule.Effect)
			default:
				if err := Tolerate(ctx, strict, cause, rule.Effect); err != nil {
					return err
				}
			}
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
			cause, isNull = spelling+" is null", true
		}
	}
	for _, variable := range variables {
		if value, set := os.LookupEnv(variable); value != "" && isNull {
			return "", false
		} else if value != "" {
			break
		} else if set && (cause == "" || isNull) {
			cause, isNull = fmt.Sprintf("The variable %s, which stands for %s, is empty", variable, option), false
		}
	}
	return cause, isNull
}
