package forward

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestBackendsOf(t *testing.T) {
	at := func(address string, conditions discoveryv1.EndpointConditions) discoveryv1.Endpoint {
		return discoveryv1.Endpoint{Addresses: []string{address}, Conditions: conditions}
	}
	slice := func(port discoveryv1.EndpointPort, endpoints ...discoveryv1.Endpoint) discoveryv1.EndpointSlice {
		return discoveryv1.EndpointSlice{Ports: []discoveryv1.EndpointPort{port}, Endpoints: endpoints}
	}
	unknown := discoveryv1.EndpointConditions{}
	got := backendsOf([]discoveryv1.EndpointSlice{
		slice(discoveryv1.EndpointPort{Name: new("web"), Port: new(int32(80))},
			at("unready", discoveryv1.EndpointConditions{Ready: new(false)}),
			at("terminating", discoveryv1.EndpointConditions{Ready: new(true), Terminating: new(true)}),
			at("first", unknown)),
		slice(discoveryv1.EndpointPort{Name: new("admin"), Port: new(int32(81))}, at("another port", unknown)),
		slice(discoveryv1.EndpointPort{Name: new("web"), Port: new(int32(82)), Protocol: new(corev1.ProtocolUDP)}, at("UDP", unknown)),
		slice(discoveryv1.EndpointPort{Name: new("web")}, at("no number", unknown)),
		slice(discoveryv1.EndpointPort{Name: new("web"), Port: new(int32(83))},
			at("second", discoveryv1.EndpointConditions{Ready: new(true)})),
	}, corev1.ServicePort{Name: "web"})
	if want := []backend{{address: "first", port: 80}, {address: "second", port: 83}}; !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestLeadsTo(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*backend, *corev1.Pod)
		want   bool
	}{
		"the same pod":     {func(*backend, *corev1.Pod) {}, true},
		"no UID":           {func(b *backend, _ *corev1.Pod) { b.pod.UID = "" }, true},
		"its IPv6 address": {func(b *backend, _ *corev1.Pod) { b.address = "fd00:0::1" }, true},
		"only an address":  {func(b *backend, _ *corev1.Pod) { b.pod = nil }, true},
		"only the address of a node": {func(b *backend, p *corev1.Pod) {
			b.pod = nil
			p.Spec.HostNetwork = true
		}, false},
		"a successor":                 {func(_ *backend, p *corev1.Pod) { p.UID = "2" }, false},
		"another address":             {func(b *backend, _ *corev1.Pod) { b.address = "10.0.0.2" }, false},
		"another namespace":           {func(b *backend, _ *corev1.Pod) { b.pod.Namespace = "other" }, false},
		"a pod that is being deleted": {func(_ *backend, p *corev1.Pod) { p.DeletionTimestamp = new(metav1.Now()) }, false},
		"a pod that has ended":        {func(_ *backend, p *corev1.Pod) { p.Status.Phase = corev1.PodFailed }, false},
	} {
		b := backend{address: "10.0.0.1", pod: &corev1.ObjectReference{Namespace: "shop", Name: "db", UID: "1"}}
		candidate := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db", UID: "1"},
			Status:     corev1.PodStatus{Phase: corev1.PodRunning, PodIPs: []corev1.PodIP{{IP: "10.0.0.1"}, {IP: "fd00::1"}}},
		}
		c.change(&b, candidate)
		if got := b.leadsTo(candidate); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
