package module

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
	"kubeplay/internal/pod"
	"kubeplay/internal/query"
)

type k8sLogOptions struct {
	clusterOptions
	nameOptions

	AllContainers  bool     `option:"all_containers"`
	AllPods        bool     `option:"all_pods"`
	Container      string   `option:"container"`
	LabelSelectors []string `option:"label_selectors"`
	Previous       bool     `option:"previous"`
	SinceSeconds   string   `option:"since_seconds"`
	TailLines      int64    `option:"tail_lines"`
	WaitTimeout    int64    `option:"wait_timeout"`
	Workload       string   `option:"workload"`
}

func init() {
	register("k8s_log", ansible.Rules{MutuallyExclusive: [][]string{{"container", "all_containers"}, {"workload", "name"}}}, runK8sLog)
}

func (*k8sLogOptions) onlyReads() bool { return true }

func runK8sLog(ctx context.Context, t *task, o *k8sLogOptions) (ansible.Result, error) {
	options := corev1.PodLogOptions{Previous: o.Previous}
	if o.TailLines != 0 {
		options.TailLines = &o.TailLines
	}
	if o.SinceSeconds != "" {
		since, err := strconv.ParseInt(strings.TrimSpace(o.SinceSeconds), 10, 64)
		if err != nil {
			return nil, fmt.Errorf("since_seconds must be a whole number of seconds, not %q", o.SinceSeconds)
		}
		options.SinceSeconds = &since
	}
	client, err := t.connect(ctx, o.clusterOptions)
	if err != nil {
		return nil, err
	}
	namespace := cmp.Or(o.Namespace, client.Namespace())
	if o.Workload != "" || t.cameEmpty("workload") || o.AllPods {
		return o.readPicked(ctx, t, client, namespace, options)
	}
	name, err := o.podName(ctx, client, namespace)
	if err != nil {
		return nil, err
	}
	return o.read(ctx, pod.Container{Client: client, Namespace: namespace, Pod: name, Name: o.Container}, options, pod.MaxOutput)
}

func (o *k8sLogOptions) read(ctx context.Context, container pod.Container, options corev1.PodLogOptions, limit int) (ansible.Result, error) {
	log, err := container.Log(ctx, options, o.AllContainers, limit)
	// A log that is gone keeps its keys, so that an until which reads them tries again.
	if err != nil && !errors.Is(err, pod.ErrLogGone) {
		return ansible.Result{}, err
	}
	text := ansible.Text(ctx, "log", string(log))
	return ansible.Result{"log": text, "log_lines": strings.Split(text, "\n")}, err
}

func (o *k8sLogOptions) podName(ctx context.Context, client *cluster.Client, namespace string) (string, error) {
	selector, err := query.ParseSelector(o.LabelSelectors)
	if err != nil {
		return "", err
	}
	resource, err := client.Resolve(ctx, o.APIVersion, o.Kind)
	if err != nil {
		return "", err
	}
	isPod := resource.Group == "" && resource.Kind == "Pod"
	switch {
	case namespace == "":
		return "", errors.New("Namespace is required: set namespace in the task or the kubeconfig's context")
	case o.Name == "" && !isPod:
		return "", notice.WithHint(errors.New("name must be provided for resources that do not support the log subresource"),
			"Name the %s. Only pods can be found by label_selectors.", resource.Kind)
	case o.Name == "" && selector.Empty():
		return "", notice.WithHint(errors.New("name must be provided for resources that do not support namespaced base url"),
			"Set name, or find the pod by label_selectors.")
	case o.Name != "" && !selector.Empty():
		return "", notice.WithHint(errors.New("Only one of name or label_selectors can be provided"), "Leave one of them out.")
	case isPod && selector.Empty():
		return o.Name, nil
	case !isPod:
		owner, err := client.Objects(resource, namespace).Get(ctx, o.Name, metav1.GetOptions{})
		if err != nil {
			return "", err
		}
		selector, err = pod.SelectorOf(owner)
		if err != nil {
			return "", err
		}
	}
	return pod.FirstMatching(ctx, client, namespace, selector)
}
