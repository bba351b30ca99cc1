package forward

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/utils/ptr"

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

func isNoPodYet(err error) bool { return errors.As(err, new(noPodYetError)) }

// backendsOf returns the endpoints that take new connections to a port of the Service.
func backendsOf(all []discoveryv1.EndpointSlice, port corev1.ServicePort) (backends []backend) {
	for _, slice := range all {
		number := portIn(slice, port)
		fromSelector := slice.Labels[discoveryv1.LabelManagedBy] == sliceController
		for _, endpoint := range slice.Endpoints {
			ready := ptr.Deref(endpoint.Conditions.Ready, true)
			terminating := ptr.Deref(endpoint.Conditions.Terminating, false)
			if number == 0 || !ready || terminating || len(endpoint.Addresses) == 0 {
				continue
			}
			b := backend{address: endpoint.Addresses[0], port: number, fromSelector: fromSelector}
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
		if ptr.Deref(offered.Name, "") == port.Name && ptr.Deref(offered.Protocol, corev1.ProtocolTCP) == corev1.ProtocolTCP {
			return ptr.Deref(offered.Port, 0)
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

// toPublishedPod returns the first endpoint of the EndpointSlices that leads to a pod.
// It skips those that Kubernetes derived from the Service's selector, which toSelectedPod handles.
func (r route) toPublishedPod(ctx context.Context) (Endpoint, error) {
	if r.errSlices != nil {
		err := fmt.Errorf("%s has no selector of pods, and its EndpointSlices cannot be listed: %w", r.Target, r.errSlices)
		return Endpoint{}, notice.WithHint(err, "Allow list on endpointslices in the group discovery.k8s.io, or name a pod.")
	}
	var stale, permanent error
	for _, b := range r.backends {
		if r.hasSelector() && (b.fromSelector || b.pod == nil) {
			continue
		}
		found, err := r.podOf(ctx, b)
		switch {
		case err != nil:
			permanent = fmt.Errorf("cannot find the pod at %s, an endpoint of %s: %w", b.address, r.Target, err)
		case found != nil:
			return r.endpoint(found, b.port), nil
		case b.pod != nil:
			stale = noPodYetError{fmt.Errorf("its endpoint %s names the pod %s/%s, "+
				"which is gone, replaced, not running or at another address", b.address, b.pod.Namespace, b.pod.Name)}
		default:
			permanent = fmt.Errorf("%s leads to %s, which is no pod of its namespace, and a port-forward reaches only pods: "+
				"name the Service or pod behind that address", r.Target, b.address)
		}
	}
	return Endpoint{}, cmp.Or[error](stale, permanent, noPodYetError{fmt.Errorf("it has no ready endpoint for the port %d", r.port.Port)})
}

// podOf returns the pod that an endpoint leads to, or nil.
// It lists pods, which is the permission that a Service with a selector needs too.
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
