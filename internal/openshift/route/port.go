// Package route works out what an OpenShift Route needs from its Service, and whether routers have admitted it.
package route

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
)

// TargetPort returns a Route's targetPort for the Service's first TCP port.
// That is the port's name if it has one, and otherwise the port's own targetPort, as a string or an int64.
func TargetPort(ctx context.Context, client *cluster.Client, namespace, name string) (any, error) {
	service, err := client.Typed().CoreV1().Services(namespace).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		err := errors.New("You need to provide the 'port' argument when exposing a non-existent service")
		return nil, notice.WithHint(err, "%s/%s was not found.", namespace, name)
	}
	if err != nil {
		return nil, fmt.Errorf("Failed to retrieve service to be exposed: %w", err)
	}
	for _, port := range service.Spec.Ports {
		if port.Protocol != corev1.ProtocolTCP {
			continue
		}
		switch {
		case port.Name != "":
			return port.Name, nil
		case port.TargetPort.Type == intstr.String:
			return port.TargetPort.StrVal, nil
		default:
			return int64(port.TargetPort.IntVal), nil
		}
	}
	return nil, fmt.Errorf("Failed to create object: Service %s/%s has no TCP port, and a Route carries only TCP", namespace, name)
}
