package k8s

import (
	"context"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/apply"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
	"kubeplay/internal/manifest/validate"
)

// validateOptions holds the suboptions of validate.
type validateOptions struct {
	FailOnError bool   `option:"fail_on_error"`
	Strict      bool   `option:"strict"`
	Version     string `option:"version"`
}

// check validates the objects against the cluster's schema. It does nothing if o is nil, as it is for a task without validate.
// Problems are warnings, unless fail_on_error is set, or the task is strict and one of them is an unknown field.
func (o *validateOptions) check(ctx context.Context, client *cluster.Client, objects []*unstructured.Unstructured, strictTask bool) error {
	if o == nil {
		return nil
	}
	if o.Version != "" {
		notice.Warn(ctx, "validate.version has no effect: objects are checked against the cluster's own schema.")
	}
	validator := validate.NewValidator(client)
	var problems []string
	for _, object := range objects {
		resource, err := client.Resolve(ctx, object.GetAPIVersion(), object.GetKind())
		if cluster.IsUnknownKind(err) {
			notice.Warn(ctx, "%s was not validated: the cluster does not know its kind yet.", apply.Title(object))
			continue
		}
		if err != nil {
			return err
		}
		found, err := validator.Check(ctx, object, resource, o.Strict)
		if err != nil {
			return err
		}
		problems = append(problems, found...)
	}
	if len(problems) > 0 && o.FailOnError || strictTask && slices.ContainsFunc(problems, validate.IsUnknownField) {
		return errors.New(strings.Join(problems, "\n"))
	}
	for _, problem := range problems {
		notice.WarnFirst(ctx, "%s", problem)
	}
	return nil
}
