package forward

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"kubeplay/internal/base/notice"
)

// sliceController manages the EndpointSlices that Kubernetes derives from a Service's selector.
const sliceController = "endpointslice-controller.k8s.io"

// backend is a ready endpoint of an EndpointSlice.
type backend struct {
	address string
	port    int32
	// pod is nil if the endpoint names none.
	pod          *corev1.ObjectReference
	fromSelector bool
}

// noPodYetError says why a Service's endpoints lead to no pod, where that may change.
type noPodYetError struct{ error }

// backendsOf returns the endpoints that take new connections to a port of the Service.
func backendsOf(all []discoveryv1.EndpointSlice, port corev1.ServicePort) (backends []backend) {
	for _, slice := range all {
		number := portIn(slice, port)
		for _, endpoint := range slice.Endpoints {
			ready := *cmp.Or(endpoint.Conditions.Ready, new(true))
			terminating := *cmp.Or(endpoint.Conditions.Terminating, new(false))
			if number == 0 || !ready || terminating || len(endpoint.Addresses) == 0 {
				continue
			}
			b := backend{address: endpoint.Addresses[0], port: number, fromSelector: slice.Labels[discoveryv1.LabelManagedBy] == sliceController}
			if ref := endpoint.TargetRef; ref != nil && ref.Kind == "Pod" && ref.Name != "" {
				b.pod = &corev1.ObjectReference{Namespace: cmp.Or(ref.Namespace, slice.Namespace), Name: ref.Name, UID: ref.UID}
			}
			backends = append(backends, b)
		}
	}
	return backends
}

// portIn returns the number that a slice gives to a port of the Service, or 0. The two are matched by name.
func portIn(slice discoveryv1.EndpointSlice, port corev1.ServicePort) int32 {
	for _, offered := range slice.Ports {
		if *cmp.Or(offered.Name, new("")) == port.Name && *cmp.Or(offered.Protocol, new(corev1.ProtocolTCP)) == corev1.ProtocolTCP {
			return *cmp.Or(offered.Port, new(int32))
		}
	}
	return 0
}

// leadsTo reports whether the cluster would send this endpoint's traffic to the pod. A name alone does not prove that:
// it may have passed to another pod. An address alone proves it, unless it is the node's.
func (b backend) leadsTo(candidate *corev1.Pod) bool {
	address, err := netip.ParseAddr(b.address)
	hasAddress := err == nil && slices.ContainsFunc(candidate.Status.PodIPs, func(ip corev1.PodIP) bool {
		own, _ := netip.ParseAddr(ip.IP)
		return own == address
	})
	switch {
	case !hasAddress || candidate.DeletionTimestamp != nil || candidate.Status.Phase != corev1.PodRunning:
		return false
	case b.pod == nil:
		return !candidate.Spec.HostNetwork
	}
	return b.pod.Namespace == candidate.Namespace && b.pod.Name == candidate.Name && (b.pod.UID == "" || b.pod.UID == candidate.UID)
}

// toPublishedPod follows the first endpoint that leads to a pod. It leaves those of a selector to toSelectedPod.
func (r route) toPublishedPod(ctx context.Context) (Endpoint, error) {
	if r.errSlices != nil {
		return Endpoint{}, notice.WithHint(fmt.Errorf("%s has no selector of pods, and its EndpointSlices cannot be listed: %w", r.Target, r.errSlices),
			"Allow list on endpointslices in the group discovery.k8s.io, or name a pod.")
	}
	var stale, lasting error
	for _, b := range r.backends {
		if r.hasSelector() && (b.fromSelector || b.pod == nil) {
			continue
		}
		found, err := r.podOf(ctx, b)
		switch {
		case err != nil:
			lasting = fmt.Errorf("cannot find the pod at %s, an endpoint of %s: %w", b.address, r.Target, err)
		case found != nil:
			return r.endpoint(found, b.port), nil
		case b.pod != nil:
			stale = noPodYetError{fmt.Errorf("its endpoint %s names the pod %s/%s, which is gone, replaced, not running or at another address",
				b.address, b.pod.Namespace, b.pod.Name)}
		default:
			lasting = fmt.Errorf("%s leads to %s, which is no pod of its namespace, and a port-forward reaches only pods: "+
				"name the Service or pod behind that address", r.Target, b.address)
		}
	}
	return Endpoint{}, cmp.Or[error](stale, lasting, noPodYetError{fmt.Errorf("it has no ready endpoint for the port %d", r.port.Port)})
}

// podOf returns nil if the endpoint leads to no pod. It lists, which is the permission that a Service with a selector needs too.
func (r route) podOf(ctx context.Context, b backend) (*corev1.Pod, error) {
	namespace := r.Namespace
	selector := fields.OneTermEqualSelector("status.podIP", b.address)
	if b.pod != nil {
		namespace = b.pod.Namespace
		selector = fields.OneTermEqualSelector("metadata.name", b.pod.Name)
	}
	list, err := r.Client.Typed().CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{FieldSelector: selector.String()})
	if err != nil {
		return nil, err
	}
	for i := range list.Items {
		if b.leadsTo(&list.Items[i]) {
			return &list.Items[i], nil
		}
	}
	return nil, nil
}
