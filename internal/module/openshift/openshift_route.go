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

// routeTLS holds the suboptions of tls.
type routeTLS struct {
	CACertificate            string `option:"ca_certificate"`
	Certificate              string `option:"certificate"`
	DestinationCACertificate string `option:"destination_ca_certificate"`
	InsecurePolicy           string `option:"insecure_policy"`
	Key                      string `option:"key"`
}

// insecurePolicies maps the values of tls.insecure_policy to the Route's. A null removes an earlier policy from the live Route.
var insecurePolicies = map[string]any{"allow": "Allow", "redirect": "Redirect", "disallow": nil}

// runRoute writes or deletes a Route for a Service. If it waits, the default goal is that a router has admitted the Route.
func runRoute(ctx context.Context, t *task.Task, o *routeOptions) (ansible.Result, error) {
	spec, err := o.spec(ctx)
	if err != nil {
		return nil, err
	}
	object := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "route.openshift.io/v1",
		"kind":       "Route",
		"metadata":   o.metadata(),
		"spec":       spec,
	}}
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
	applier := &apply.Applier{Client: client, State: o.State, Strategy: strategy, Waiter: waiter, DryRun: t.CheckMode, Strict: o.Strict}
	result, err := definitions.Apply(ctx, t, applier, []*unstructured.Unstructured{object}, redact.HiddenFields{})
	waited := err == nil && waiter != nil && o.State == apply.Present
	if live, isObject := result["result"].(map[string]any); isObject && waited {
		for _, rejection := range route.Rejections(live) {
			notice.Warn(ctx, "%s: %s.", apply.Title(object), rejection)
		}
	}
	return result, err
}

// metadata returns the Route's metadata. Its name defaults to the Service's.
func (o *routeOptions) metadata() map[string]any {
	metadata := map[string]any{"name": cmp.Or(o.Name, o.Service), "namespace": o.Namespace}
	if len(o.Labels) > 0 {
		metadata["labels"] = o.Labels
	}
	if len(o.Annotations) > 0 {
		metadata["annotations"] = o.Annotations
	}
	return metadata
}

// spec returns the Route's spec without its port, and rejects TLS settings that do not fit the termination. It is empty for a delete.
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
		"to":             map[string]any{"kind": "Service", "name": o.Service},
		"host":           o.Hostname,
		"path":           o.Path,
		"wildcardPolicy": o.WildcardPolicy,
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
		return nil, notice.WithHint(fmt.Errorf("'tls.%s' is not supported with passthrough routes", option),
			"Their pods end TLS themselves.")
	default:
		spec["tls"] = withoutEmptyStrings(map[string]any{
			"termination":                   o.Termination,
			"certificate":                   o.TLS.Certificate,
			"key":                           o.TLS.Key,
			"caCertificate":                 o.TLS.CACertificate,
			"destinationCACertificate":      o.TLS.DestinationCACertificate,
			"insecureEdgeTerminationPolicy": insecurePolicies[o.TLS.InsecurePolicy],
		})
	}
	return spec, nil
}

// withoutEmptyStrings deletes the fields whose value is an empty string, and returns the same map.
func withoutEmptyStrings(fields map[string]any) map[string]any {
	maps.DeleteFunc(fields, func(_ string, value any) bool { return value == "" })
	return fields
}
