package openshift

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/ansible"
	"kubeplay/internal/apply"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/openshift/route"
	"kubeplay/internal/redact"
	"kubeplay/internal/task"
	"kubeplay/internal/task/definitions"
	"kubeplay/internal/task/options"
)

var routeModule = task.NewModule("openshift_route", ansible.Rules{
	Empty: slices.Concat(options.ClusterRules, routeEmptyRules),
}, runRoute)

var routeEmptyRules = []ansible.EmptyRule{
	{
		Options: []string{"name"},
		Effect:  "deletes the Route that is named after the service",
		When:    options.StateIs("absent"),
	},
	{
		Options: []string{"name"},
		Effect:  "writes the Route that is named after the service",
		Outcome: ansible.Warn,
	},
}

type routeOptions struct {
	options.Cluster
	options.Waiting

	Annotations    map[string]any `option:"annotations"`
	Force          bool           `option:"force"`
	Hostname       string         `option:"hostname"`
	Labels         map[string]any `option:"labels"`
	Name           string         `option:"name"`
	Namespace      string         `option:"namespace"`
	Path           string         `option:"path"`
	Port           string         `option:"port"`
	Service        string         `option:"service"`
	State          apply.State    `option:"state"`
	Termination    string         `option:"termination"`
	TLS            *routeTLS      `option:"tls"`
	WildcardPolicy string         `option:"wildcard_policy"`
}

type routeTLS struct {
	CACertificate            string `option:"ca_certificate"`
	Certificate              string `option:"certificate"`
	DestinationCACertificate string `option:"destination_ca_certificate"`
	InsecurePolicy           string `option:"insecure_policy"`
	Key                      string `option:"key"`
}

func runRoute(ctx context.Context, t *task.Task, o *routeOptions) (ansible.Result, error) {
	object := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "route.openshift.io/v1", "kind": "Route", "metadata": o.metadata()}}
	spec, err := o.spec(ctx)
	if err != nil {
		return nil, err
	}
	object.Object["spec"] = spec
	t.Mask.Object(object)
	client, err := o.Connect(ctx, t)
	if err != nil {
		return nil, err
	}
	if o.State == apply.Present {
		var port any = o.Port
		if o.Port == "" {
			port, err = route.TargetPort(ctx, client, o.Namespace, o.Service)
			if err != nil {
				return nil, err
			}
		}
		spec["port"] = map[string]any{"targetPort": port}
	}
	waiter := o.Waiter(ctx, client, o.Strict)
	if waiter != nil && waiter.Goal.Condition == nil {
		waiter.Goal.Rule = route.Admission
	}
	strategy := apply.Merge
	if o.Force {
		strategy = apply.Replace
	}
	result, err := definitions.Apply(ctx, t, &apply.Applier{
		Client: client, State: o.State, Strategy: strategy,
		Waiter: waiter, DryRun: t.CheckMode, Strict: o.Strict,
	}, []*unstructured.Unstructured{object}, redact.HiddenFields{})
	if live, isObject := result["result"].(map[string]any); isObject && err == nil && waiter != nil && o.State == apply.Present {
		for _, rejection := range route.Rejections(live) {
			notice.Warn(ctx, "%s: %s.", apply.Title(object), rejection)
		}
	}
	return result, err
}

func (o *routeOptions) metadata() map[string]any {
	metadata := map[string]any{"name": cmp.Or(o.Name, o.Service), "namespace": o.Namespace}
	for field, values := range map[string]map[string]any{"labels": o.Labels, "annotations": o.Annotations} {
		if len(values) > 0 {
			metadata[field] = values
		}
	}
	return metadata
}

func (o *routeOptions) spec(ctx context.Context) (map[string]any, error) {
	if o.State == apply.Absent {
		if o.Name+o.Service == "" {
			notice.Warn(ctx, "No Route was deleted: set name or service.")
		}
		return map[string]any{}, nil
	}
	if o.Service == "" {
		return nil, errors.New("If 'state' is not 'absent' then 'service' must be provided")
	}
	spec := withoutEmptyStrings(map[string]any{
		"to": map[string]any{"kind": "Service", "name": o.Service}, "host": o.Hostname, "path": o.Path, "wildcardPolicy": o.WildcardPolicy,
	})
	switch {
	case o.Termination == "insecure":
		if o.TLS != nil {
			notice.Warn(ctx, "tls has no effect unless termination is edge, passthrough or reencrypt.")
		}
	case o.TLS == nil:
		spec["tls"] = map[string]any{"termination": o.Termination}
	case o.TLS.DestinationCACertificate != "" && o.Termination != "reencrypt":
		return nil, errors.New("'destination_certificate' is only valid for reencrypt routes")
	case o.Termination == "passthrough" && o.TLS.Certificate+o.TLS.Key+o.TLS.CACertificate != "":
		option := "key"
		if o.TLS.CACertificate != "" {
			option = "ca_certificate"
		} else if o.TLS.Certificate != "" {
			option = "certificate"
		}
		return nil, notice.WithHint(fmt.Errorf("'tls.%s' is not supported with passthrough routes", option), "Their pods end TLS themselves.")
	default:
		spec["tls"] = withoutEmptyStrings(map[string]any{
			"termination": o.Termination, "certificate": o.TLS.Certificate, "key": o.TLS.Key,
			"caCertificate": o.TLS.CACertificate, "destinationCACertificate": o.TLS.DestinationCACertificate,
			// For disallow this is null, which takes an earlier policy away.
			"insecureEdgeTerminationPolicy": map[string]any{"allow": "Allow", "redirect": "Redirect"}[o.TLS.InsecurePolicy],
		})
	}
	return spec, nil
}

func withoutEmptyStrings(fields map[string]any) map[string]any {
	maps.DeleteFunc(fields, func(_ string, value any) bool { return value == "" })
	return fields
}
