package pod

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/base/parallel"
	"kubeplay/internal/pod/forward"
	"kubeplay/internal/task"
	"kubeplay/internal/task/options"
)

var k8sPortForwardModule = task.NewModule("k8s_port_forward", portRules, runK8sPortForward)

// Calls lists the calls by which a controller on another host keeps a port-forward open.
var Calls = []task.Call{
	task.NewCall("forward.hold", func(ctx context.Context, t *task.Task, name *string) (ansible.Result, error) {
		return nil, holdForward(ctx, t.Run, *name)
	}),
	task.NewCall("forward.await", func(ctx context.Context, t *task.Task, name *string) (ansible.Result, error) {
		return nil, t.Run.AwaitHold(ctx, *name)
	}),
}

type k8sPortForwardOptions struct {
	options.Cluster
	portOptions

	LocalPort int64  `option:"local_port"`
	State     string `option:"state"`
}

// holdKey, in a result, names a forward that the controller must now hold.
const holdKey = "kubeplay_hold"

// OnlyReads implements task.ReadOnly.
func (*k8sPortForwardOptions) OnlyReads() bool { return true }

// runK8sPortForward forwards a local port to a pod or a Service, and leaves the forward open for later tasks of the playbook run.
// It reuses a matching forward that is open already. With state: absent, it closes the matching forwards.
func runK8sPortForward(ctx context.Context, t *task.Task, o *k8sPortForwardOptions) (ansible.Result, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	if o.LocalPort < 0 || o.LocalPort > 65535 {
		return nil, errors.New("local_port must be from 1 to 65535, or left out to get a free one")
	}
	open, err := t.Run.List(ctx)
	if err != nil {
		return nil, err
	}
	open = slices.DeleteFunc(open, func(record forward.Record) bool { return !o.matches(record) })
	if o.State == "absent" {
		return o.close(ctx, t, open)
	}
	client, err := o.Connect(ctx, t)
	if err != nil {
		return nil, err
	}
	target := o.target(client)
	endpoint, err := target.Resolve(ctx)
	if err != nil {
		return nil, err
	}
	record := forward.Record{
		Server:        client.Host(),
		Namespace:     o.Namespace,
		Service:       o.Service,
		Pod:           o.Pod,
		Port:          endpoint.Port,
		PortName:      endpoint.PortName,
		RequestedPort: int(o.LocalPort),
	}
	for _, existing := range open {
		if existing.Server == record.Server && existing.Port == record.Port {
			return ansible.Result{"local_port": existing.LocalPort, "pod": endpoint.Pod}, nil
		}
	}
	// A missing permission must fail this task, and not a later one's connection.
	tunnel, err := endpoint.OpenTunnel(ctx)
	if err != nil {
		return nil, err
	}
	tunnel.Close()
	if t.CheckMode {
		result := t.ResultOfOne(true, forwardTitle, nil, describeForwards(record)).With("pod", endpoint.Pod)
		return result.With("msg", "Check mode opens no port. If later tasks need it, set check_mode: false on this task."), nil
	}
	target.Port = strconv.Itoa(int(endpoint.Port))
	opened, record, err := t.Run.Open(ctx, target, record)
	if err != nil {
		return nil, err
	}
	result := t.ResultOfOne(opened != nil, forwardTitle, nil, describeForwards(record))
	result["local_port"] = record.LocalPort
	result["pod"] = endpoint.Pod
	if opened == nil { // Another task has just opened the same forward.
		return result, nil
	}
	t.OnForward(opened)
	if t.Run.Controller == 0 {
		result[holdKey] = record.Name()
	}
	return result, nil
}

// matches reports whether an open forward is one that the task names.
// It ignores the cluster, so that closing needs neither credentials nor the variables that opening had.
func (o *k8sPortForwardOptions) matches(record forward.Record) bool {
	return record.Namespace == o.Namespace && record.Service == o.Service && record.Pod == o.Pod &&
		(o.Port == nil || *o.Port == record.PortName || *o.Port == strconv.Itoa(int(record.Port))) &&
		(o.LocalPort == 0 || int(o.LocalPort) == record.LocalPort)
}

// close closes the forwards in open. If the task names a cluster, or they lead to several, it closes only those to the task's cluster.
// Check mode closes none.
func (o *k8sPortForwardOptions) close(ctx context.Context, t *task.Task, open []forward.Record) (ansible.Result, error) {
	// Only forwards to the task's cluster are closed, if the task names one or the forwards lead to several.
	if len(open) > 0 {
		client, err := o.Connect(ctx, t)
		several := slices.ContainsFunc(open, func(record forward.Record) bool { return record.Server != open[0].Server })
		if err != nil && t.Inventory.IsSet() {
			return nil, err
		}
		if err != nil && several {
			return nil, notice.WithHint(err, "Forwards of that name lead to several clusters: name one, or give local_port.")
		}
		if err == nil && (several || t.Inventory.IsSet() || t.ArgHasValue("kubeconfig", "context", "host")) {
			open = slices.DeleteFunc(open, func(record forward.Record) bool { return record.Server != client.Host() })
		}
	}
	result := t.ResultOfOne(len(open) > 0, forwardTitle, describeForwards(open...), nil)
	if t.CheckMode {
		return result, nil
	}
	for _, record := range open {
		if err := t.Run.Close(ctx, record.Name()); err != nil {
			return result, err
		}
	}
	return result, nil
}

// forwardTitle is the title of the module's diffs.
const forwardTitle = "Port-forwards"

// describeForwards maps each forward's local address to its target, for a diff.
func describeForwards(records ...forward.Record) map[string]any {
	described := map[string]any{}
	for _, record := range records {
		local := "a free port"
		if port := max(record.LocalPort, record.RequestedPort); port > 0 {
			local = fmt.Sprint("127.0.0.1:", port)
		}
		target := forward.Target{Namespace: record.Namespace, Service: record.Service, Pod: record.Pod}
		described[local] = fmt.Sprintf("port %d of %s", record.Port, target)
	}
	return described
}

// holdForward keeps a forward open until ctx ends.
// It sends a line of progress each second, so that the connection notices when the controller has gone.
func holdForward(ctx context.Context, run forward.Run, name string) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	parallel.All(
		func() {
			defer cancel()
			err = run.Hold(ctx, name)
		},
		func() {
			for parallel.Sleep(ctx, time.Second) == nil {
				notice.Progress(ctx, ".")
			}
		},
	)
	return err
}
