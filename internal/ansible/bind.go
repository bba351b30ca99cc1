package ansible

import (
	"context"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"

	"kubeplay/internal/base/nested"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/redact"
)

// Binder checks a task's arguments against a spec as Ansible would, and fills a struct with them.
//
// Each field of the struct names its option in an `option` tag. An `env` tag lists the variables that the
// option falls back to, and `secret:"true"` keeps its value out of the result. Embedded structs are flattened.
type Binder struct {
	Module string
	Spec   Spec
	Rules  Rules
	Mask   *redact.Mask
	// OnAmbiguous, if set, is called for each empty value whose rule is FailIfAmbiguous.
	OnAmbiguous func(cause string)
}

// Bind validates args, and stores them in the struct that target points to.
func (b Binder) Bind(ctx context.Context, args map[string]any, target any) error {
	return b.bindStruct(ctx, args, reflect.ValueOf(target).Elem(), "")
}

// Fields returns the fields of a struct type that stand for options, by option name.
func Fields(structType reflect.Type) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for _, field := range reflect.VisibleFields(structType) {
		if name := field.Tag.Get("option"); name != "" {
			fields[name] = field
		}
	}
	return fields
}

// bindStruct binds one level of options: it resolves aliases, applies fallbacks and defaults, converts the values and checks
// the rules. parent is the prefix for the options' names in messages, such as "wait_condition.", and is empty at the top
// level.
func (b Binder) bindStruct(ctx context.Context, args map[string]any, target reflect.Value, parent string) error {
	fields := Fields(target.Type())
	values, err := b.resolveAliases(ctx, args, parent)
	if err != nil {
		return err
	}
	for name, field := range fields {
		if err := b.addFallbackAndMask(values, name, field, parent); err != nil {
			return err
		}
	}
	if err := b.Rules.checkMutuallyExclusive(values); err != nil {
		return err
	}
	var absent []string
	for _, name := range slices.Sorted(maps.Keys(b.Spec)) {
		option := b.Spec[name]
		_, given := args[name]
		givenAsNull := given && values[name] == nil
		if givenAsNull && option.Choices != nil && option.Default != nil {
			// A variable that turned out to be null must not select a default such as "present".
			return fmt.Errorf("value of %s must be one of: %s, got: None", parent+name, strings.Join(option.Choices, ", "))
		}
		if values[name] == nil {
			values[name] = nested.Copy(option.Default)
		}
		if values[name] == nil {
			if option.Required {
				absent = append(absent, name)
			}
			continue
		}
		values[name], err = option.coerce(values[name], parent+name)
		if err != nil {
			return err
		}
		inner := Binder{Module: b.Module, Spec: option.Suboptions, Mask: b.Mask}
		if option.Type == "path" || option.Elements == "path" {
			b.Mask.Path(values[name])
		}
		if err := inner.assign(ctx, values[name], target.FieldByIndex(fields[name].Index), parent+name+"."); err != nil {
			return err
		}
	}
	if absent != nil && parent != "" {
		return fmt.Errorf("missing required arguments: %s found in %s", strings.Join(absent, ", "), strings.TrimSuffix(parent, "."))
	}
	if absent != nil {
		return fmt.Errorf("missing required arguments: %s", strings.Join(absent, ", "))
	}
	if err := b.Rules.checkRequired(values); err != nil {
		return err
	}
	return b.checkEmpty(ctx, args, values, fields)
}

// resolveAliases returns the arguments that are not null, under their options' own names. It rejects an argument that the spec
// lacks.
func (b Binder) resolveAliases(ctx context.Context, args map[string]any, parent string) (map[string]any, error) {
	values := map[string]any{}
	unknown := maps.Clone(args)
	for name, option := range b.Spec {
		for _, spelling := range append([]string{name}, option.Aliases...) {
			delete(unknown, spelling)
			if args[spelling] == nil {
				continue
			}
			if values[name] != nil {
				notice.Warn(ctx, "Both option %s and its alias %s are set.", parent+name, parent+spelling)
			}
			values[name] = args[spelling]
		}
	}
	if len(unknown) > 0 {
		return nil, fmt.Errorf("Unsupported parameters for (%s) module: %s%s. Supported parameters include: %s.",
			b.Module, parent, strings.Join(slices.Sorted(maps.Keys(unknown)), ", "+parent),
			strings.Join(slices.Sorted(maps.Keys(b.Spec)), ", "))
	}
	return values, nil
}

// addFallbackAndMask fills an option that has no value from its environment variables, and tells the mask about a secret
// option's value. A secret from the task is masked in the whole result, and one from the environment only in messages.
func (b Binder) addFallbackAndMask(values map[string]any, name string, field reflect.StructField, parent string) error {
	secret := field.Tag.Get("secret") == "true"
	switch value := values[name].(type) {
	case nil:
		for variable := range strings.FieldsSeq(field.Tag.Get("env")) {
			if fallback := os.Getenv(variable); fallback != "" {
				values[name] = fallback
				if secret {
					b.Mask.HideInMessages(fallback)
				}
				break
			}
		}
	case map[string]any, []any:
		if secret {
			return fmt.Errorf("%s must be a string, but is a %s: pass only the entry that holds the value, "+
				`such as "{{ login.openshift_auth.api_key }}"`, parent+name, typeName(value))
		}
	default:
		if secret {
			b.Mask.HideEverywhere(pythonString(value))
		}
	}
	return nil
}

// assign stores a coerced value in a field. It binds a mapping to a struct as suboptions, and masks the credentials in any
// string that is a URL.
func (b Binder) assign(ctx context.Context, value any, target reflect.Value, parent string) error {
	if value == nil {
		return nil
	}
	switch target.Kind() {
	case reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		return b.assign(ctx, value, target.Elem(), parent)
	case reflect.Struct:
		args, _ := value.(map[string]any)
		return b.bindStruct(ctx, args, target, parent)
	case reflect.Slice:
		items, _ := value.([]any)
		target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
		for i, item := range items {
			if err := b.assign(ctx, item, target.Index(i), parent); err != nil {
				return err
			}
		}
	case reflect.String:
		target.SetString(fmt.Sprint(value))
		b.Mask.URL(target.String())
	default:
		target.Set(reflect.ValueOf(value).Convert(target.Type()))
	}
	return nil
}
