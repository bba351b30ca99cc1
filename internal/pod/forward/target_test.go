package forward

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestChoosePort(t *testing.T) {
	http := corev1.ServicePort{Name: "http", Port: 80, Protocol: corev1.ProtocolTCP}
	unnamed := corev1.ServicePort{Port: 9090, Protocol: corev1.ProtocolTCP}
	dns := corev1.ServicePort{Name: "dns", Port: 53, Protocol: corev1.ProtocolUDP}
	for name, c := range map[string]struct {
		port      string
		declared  []corev1.ServicePort
		want      int32
		wantError string
	}{
		"the only TCP port": {declared: []corev1.ServicePort{dns, http}, want: 80},
		"by name":           {port: "http", declared: []corev1.ServicePort{unnamed, http}, want: 80},
		"by number":         {port: "9090", declared: []corev1.ServicePort{http, unnamed}, want: 9090},
		"ambiguous":         {declared: []corev1.ServicePort{http, unnamed}, wantError: "of Service shop/web: 80 or http, 9090"},
		"only UDP":          {port: "53", declared: []corev1.ServicePort{dns}, wantError: "declares no TCP port"},
	} {
		got, err := choosePort(Target{Namespace: "shop", Service: "web", Port: c.port}, slices.Clone(c.declared))
		if got.Port != c.want || !strings.Contains(fmt.Sprint(err), c.wantError) {
			t.Errorf("%s: got port %d, %v", name, got.Port, err)
		}
	}
}
