package pod

import (
	"errors"

	"kubeplay/internal/ansible"
	"kubeplay/internal/cluster"
	"kubeplay/internal/pod/forward"
	"kubeplay/internal/task/options"
)

// portOptions holds the options of the doc fragment kubeplay.core.port.
type portOptions struct {
	Namespace   string  `option:"namespace"`
	Pod         string  `option:"pod"`
	Port        *string `option:"port"`
	Service     string  `option:"service"`
	WaitTimeout int64   `option:"wait_timeout"`
}

// portRules are the rules of a module that embeds options.Cluster and portOptions.
var portRules = ansible.Rules{
	MutuallyExclusive: [][]string{{"service", "pod"}},
	RequiredOneOf:     [][]string{{"service", "pod"}},
	Empty:             options.ClusterRules,
}

// check rejects an empty namespace, target or port.
func (o portOptions) check() error {
	if o.Namespace == "" || o.Service+o.Pod == "" || o.Port != nil && *o.Port == "" {
		return errors.New("namespace, service, pod and port must not be empty: give a value, or leave the option out")
	}
	return nil
}

// title names the Service or the pod in messages.
func (o portOptions) title() string {
	if o.Service != "" {
		return "Service " + o.Namespace + "/" + o.Service
	}
	return "Pod " + o.Namespace + "/" + o.Pod
}

// target returns the port of the Service or pod that the options name.
func (o portOptions) target(client *cluster.Client) forward.Target {
	target := forward.Target{
		Client:    client,
		Namespace: o.Namespace,
		Service:   o.Service,
		Pod:       o.Pod,
		Timeout:   options.Seconds(o.WaitTimeout),
	}
	if o.Port != nil {
		target.Port = *o.Port
	}
	return target
}
