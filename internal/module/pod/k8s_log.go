package pod

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
	"kubeplay/internal/pod"
	"kubeplay/internal/pod/pick"
	"kubeplay/internal/query"
	"kubeplay/internal/task"
	"kubeplay/internal/task/options"
)

var k8sLogModule = task.NewModule("k8s_log", ansible.Rules{
	MutuallyExclusive: [][]string{{"container", "all_containers"}, {"workload", "name"}},
	Empty:             options.ClusterRules,
}, runK8sLog)

type k8sLogOptions struct {
	options.Cluster
	options.ObjectRef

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

// OnlyReads implements task.ReadOnly.
func (*k8sLogOptions) OnlyReads() bool { return true }

// runK8sLog returns the log of one pod, or with all_pods, of every pod of a workload or selector.
func runK8sLog(ctx context.Context, t *task.Task, o *k8sLogOptions) (ansible.Result, error) {
	logOptions := corev1.PodLogOptions{Previous: o.Previous}
	if o.TailLines != 0 {
		logOptions.TailLines = &o.TailLines
	}
	if o.SinceSeconds != "" {
		since, err := strconv.ParseInt(strings.TrimSpace(o.SinceSeconds), 10, 64)
		if err != nil {
			return nil, fmt.Errorf("since_seconds must be a whole number of seconds, not %q", o.SinceSeconds)
		}
		logOptions.SinceSeconds = &since
	}
	client, err := o.Connect(ctx, t)
	if err != nil {
		return nil, err
	}
	namespace := cmp.Or(o.Namespace, client.Namespace())
	if o.Workload != "" || t.ArgIsEmpty("workload") || o.AllPods {
		return o.readWorkloadLogs(ctx, t, client, namespace, logOptions)
	}
	name, err := o.podName(ctx, client, namespace)
	if err != nil {
		return nil, err
	}
	return o.readLog(ctx, pod.Container{Client: client, Namespace: namespace, Pod: name, Name: o.Container}, logOptions, pod.MaxOutput)
}

// readLog returns the keys log and log_lines for one container, or for all of its pod's. The result is never nil.
func (o *k8sLogOptions) readLog(
	ctx context.Context, container pod.Container, logOptions corev1.PodLogOptions, limit int,
) (ansible.Result, error) {
	log, err := container.Log(ctx, logOptions, o.AllContainers, limit)
	// If the log is gone, the failed result still has the keys, so that an until loop which reads them tries again.
	if err != nil && !errors.Is(err, pod.ErrLogGone) {
		return ansible.Result{}, err
	}
	text := ansible.WarnIfNotUTF8(ctx, "log", string(log))
	return ansible.Result{"log": text, "log_lines": strings.Split(text, "\n")}, err
}

// podName returns the pod whose log is read when neither workload nor all_pods is set.
// That is the named pod, or the first one that matches label_selectors or the selector of the named object.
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

// readWorkloadLogs reads the log of a workload's best pod, or with all_pods, of every pod that has one.
func (o *k8sLogOptions) readWorkloadLogs(
	ctx context.Context, t *task.Task, client *cluster.Client, namespace string, logOptions corev1.PodLogOptions,
) (ansible.Result, error) {
	podChoice, err := o.podChoice(t, namespace)
	if err != nil {
		return nil, err
	}
	logChoice := pod.LogChoice{Container: o.Container, All: o.AllContainers, Previous: o.Previous}
	hasLog := func(found *corev1.Pod) bool {
		_, logged := logChoice.ContainerIn(ctx, found)
		return logged
	}
	// An evicted pod has seldom kept its log, so it does not end the wait for its replacement.
	search, err := podChoice.search(client, func(found *corev1.Pod) bool { return hasLog(found) && found.Status.Reason != "Evicted" })
	if err != nil {
		return nil, err
	}
	search.Description = "the log of a pod"
	search.Terminating = o.AllPods
	found, err := search.Find(ctx)
	if err != nil {
		return nil, err
	}
	read := func(found *corev1.Pod, limit int) (ansible.Result, error) {
		name, _ := logChoice.ContainerIn(ctx, found)
		defaultName, _ := pod.ChooseContainer(ctx, found, pod.DefaultContainer)
		if o.Container == "" && !o.AllContainers && name != defaultName {
			notice.Warn(ctx, "The log of pod %s is that of its failing init container %s, since %s has not started.",
				found.Name, name, defaultName)
		}
		result, err := o.readLog(ctx, pod.Container{Client: client, Namespace: namespace, Pod: found.Name, Name: name}, logOptions, limit)
		if err != nil && o.AllPods && isLogLost(found, err) {
			notice.Warn(ctx, "Pod %s was left out: %v", found.Name, err)
			return nil, errLeftOut
		}
		if name != "" {
			result["container"] = name
		}
		return result, err
	}
	if !o.AllPods {
		return onPod(found.Usable[0], read)
	}
	pods := found.Usable
	for _, other := range found.Others {
		if hasLog(other) {
			pods = append(pods, other)
		} else if !o.Previous {
			notice.Warn(ctx, "Pod %s was left out, since it has no such log.", other.Name)
		}
	}
	return onEachPod(t, pods, read)
}

// isLogLost reports whether err means that the pod has no log any more, as opposed to a log that could not be read.
// If the pod was evicted or is being deleted, its node may be gone too, and then several errors from the server mean that.
func isLogLost(found *corev1.Pod, err error) bool {
	if errors.Is(err, pod.ErrLogGone) || pod.IsMissing(err) {
		return true
	}
	isLeaving := found.DeletionTimestamp != nil || pick.Ended(found) && found.Status.Reason != ""
	return isLeaving && (apierrors.IsBadRequest(err) || apierrors.IsNotFound(err) || apierrors.IsInternalError(err))
}

// podChoice translates workload, kind and name, or label_selectors into the podOptions that k8s_exec and k8s_cp use.
func (o *k8sLogOptions) podChoice(t *task.Task, namespace string) (podOptions, error) {
	choice := podOptions{Namespace: namespace, Workload: o.Workload, WaitTimeout: o.WaitTimeout}
	if o.Name != "" {
		choice.Workload = o.Kind + "/" + o.Name
		if group, _, hasGroup := strings.Cut(o.APIVersion, "/"); hasGroup {
			choice.Workload = o.Kind + "." + group + "/" + o.Name
		}
	}
	if len(o.LabelSelectors) > 0 && choice.Workload != "" {
		return choice, errors.New("Only one of workload, name or label_selectors can be provided")
	}
	if choice.Workload == "" {
		// The copy is never nil, so that check rejects a task with no selector.
		choice.LabelSelectors = append([]string{}, o.LabelSelectors...)
	}
	return choice, choice.check(t)
}
