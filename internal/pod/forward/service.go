package forward

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/base/parallel"
	"kubeplay/internal/pod"
	"kubeplay/internal/pod/pick"
)

// route is one port of a Service, and the endpoints that its EndpointSlices publish for it.
type route struct {
	Target
	service  *corev1.Service
	port     corev1.ServicePort
	backends []backend
	// errSlices is why the EndpointSlices could not be listed.
	errSlices error
}

// resolveService returns a ready pod of the Service, and waits for one until the timeout.
func (t Target) resolveService(ctx context.Context) (e Endpoint, err error) {
	deadline := time.Now().Add(t.Timeout)
	r, err := t.readRoute(ctx)
	if err != nil {
		return e, err
	}
	e, err = r.toPublishedPod(ctx)
	if isNoPodYet(err) && !r.hasSelector() {
		notice.ReportWhile(ctx, func(context.Context) string { return t.String() + ": no pod is ready yet" }, func() {
			e, err = t.awaitPublishedPod(ctx, deadline, err)
		})
	} else if err != nil && r.hasSelector() {
		return r.toSelectedPod(ctx)
	}
	return e, err
}

// awaitPublishedPod waits until the Service's EndpointSlices lead to a pod. cause is why they don't yet.
// It polls, so it needs no permission to watch.
func (t Target) awaitPublishedPod(ctx context.Context, deadline time.Time, cause error) (Endpoint, error) {
	for time.Now().Before(deadline) {
		if err := parallel.Sleep(ctx, min(time.Second, time.Until(deadline))); err != nil {
			return Endpoint{}, err
		}
		r, err := t.readRoute(ctx)
		if err != nil {
			return Endpoint{}, err
		}
		e, err := r.toPublishedPod(ctx)
		if !isNoPodYet(err) {
			return e, err
		}
		cause = err
	}
	return Endpoint{}, notice.WithHint(fmt.Errorf("Timed out waiting for a ready pod of %s: %w", t, cause),
		"It has no selector, so check what writes its EndpointSlices, or raise wait_timeout. To reach a pod that is not ready, name it.")
}

// readRoute reads the Service and its EndpointSlices, and chooses the port. A failure to list the slices is kept in errSlices,
// and is not returned. The two reads are concurrent, since each connection of a forward waits for them.
func (t Target) readRoute(ctx context.Context) (r route, err error) {
	r.Target = t
	var list *discoveryv1.EndpointSliceList
	parallel.All(
		func() {
			ofService := metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + t.Service}
			list, r.errSlices = t.Client.Typed().DiscoveryV1().EndpointSlices(t.Namespace).List(ctx, ofService)
		},
		func() {
			r.service, err = t.Client.Typed().CoreV1().Services(t.Namespace).Get(ctx, t.Service, metav1.GetOptions{})
		},
	)
	if err != nil {
		return r, fmt.Errorf("cannot read service/%s in the namespace %s: %w", t.Service, t.Namespace, err)
	}
	if r.service.Spec.Type == corev1.ServiceTypeExternalName && len(r.service.Spec.Selector) == 0 {
		return r, fmt.Errorf("%s is only another name for %s, and has no pod: name the Service or pod behind it",
			t, r.service.Spec.ExternalName)
	}
	r.port, err = choosePort(t, r.service.Spec.Ports)
	if err == nil && r.errSlices == nil {
		r.backends = backendsOf(list.Items, r.port)
	}
	return r, err
}

func (r route) hasSelector() bool { return len(r.service.Spec.Selector) > 0 }

func (r route) endpoint(found *corev1.Pod, podPort int32) Endpoint {
	container := pod.Container{Client: r.Client, Namespace: found.Namespace, Pod: found.Name}
	return Endpoint{Container: container, Port: r.port.Port, PortName: r.port.Name, PodPort: podPort}
}

// toSelectedPod returns a ready pod that the Service's selector matches, by preference one that the EndpointSlices publish.
// They lag behind the pods and may be forbidden, so without one it takes a pod that Kubernetes would publish.
func (r route) toSelectedPod(ctx context.Context) (Endpoint, error) {
	usable := func(candidate *corev1.Pod) bool {
		return pick.Ready(candidate) || r.service.Spec.PublishNotReadyAddresses && candidate.Status.Phase == corev1.PodRunning
	}
	pods := pick.Pods{Client: r.Client, Namespace: r.Namespace, Workload: "service/" + r.Service, Usable: usable, Timeout: r.Timeout}
	found, err := pods.Find(ctx)
	if err != nil {
		return Endpoint{}, err
	}
	var choices []Endpoint
	for _, candidate := range found.Usable {
		podPort := targetPortIn(candidate, r.port)
		if podPort == 0 {
			continue
		}
		if slices.ContainsFunc(r.backends, func(b backend) bool { return b.leadsTo(candidate) }) {
			return r.endpoint(candidate, podPort), nil
		}
		choices = append(choices, r.endpoint(candidate, podPort))
	}
	if len(choices) == 0 {
		return Endpoint{}, fmt.Errorf("%s leads to the port %s, which none of its ready pods has: fix its targetPort",
			r.Target, r.port.TargetPort.StrVal)
	}
	return choices[0], nil
}

// targetPortIn returns the number of a Service's targetPort in a pod, or 0 if the pod has no port of that name.
func targetPortIn(candidate *corev1.Pod, port corev1.ServicePort) int32 {
	if port.TargetPort.Type == intstr.Int {
		return port.TargetPort.IntVal
	}
	for _, declared := range containerPorts(candidate) {
		if declared.Name == port.TargetPort.StrVal {
			return declared.Port
		}
	}
	return 0
}
