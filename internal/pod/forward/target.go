// Package forward reaches a port of a pod or a Service: for one HTTP request, or through a local port that stays open.
package forward

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kubeplay/internal/cluster"
	"kubeplay/internal/pod"
)

// Target is a port of a pod, or of whichever pod serves a Service.
type Target struct {
	Client    *cluster.Client
	Namespace string
	// One of Service and Pod is set.
	Service, Pod string
	// Port is a number or a name. It may be empty if there is only one.
	Port string
	// Timeout is how long a Service may be without a ready pod.
	Timeout time.Duration
}

func (t Target) String() string {
	if t.Service != "" {
		return "Service " + t.Namespace + "/" + t.Service
	}
	return "Pod " + t.Namespace + "/" + t.Pod
}

// Endpoint is where a Target leads now.
type Endpoint struct {
	pod.Container
	// Port is the Service's or the pod's, and PodPort the one in the pod.
	Port, PodPort int32
	PortName      string
}

// Resolve returns the pod and the port to connect to. For a Service it chooses one of its pods.
// A pod that is named must be running, but need not be ready. If reading it is forbidden, a port number is used unchecked.
func (t Target) Resolve(ctx context.Context) (Endpoint, error) {
	e := Endpoint{Container: pod.Container{Client: t.Client, Namespace: t.Namespace, Pod: t.Pod}}
	number, err := strconv.ParseInt(t.Port, 10, 64)
	isNumber := err == nil
	if isNumber && (number < 1 || number > 65535) {
		return e, fmt.Errorf("port must be a name, or a number from 1 to 65535, not %d", number)
	}
	if t.Service != "" {
		return t.resolveService(ctx)
	}
	found, err := t.Client.Typed().CoreV1().Pods(t.Namespace).Get(ctx, t.Pod, metav1.GetOptions{})
	switch {
	case apierrors.IsForbidden(err) && isNumber: // Such a role may still forward.
	case err != nil:
		return e, fmt.Errorf("cannot read %s: %w", t, err)
	case found.Status.Phase != corev1.PodRunning:
		return e, fmt.Errorf("%s is %s, and not running: wait for it first", t, found.Status.Phase)
	case !isNumber:
		chosen, err := choosePort(t, containerPorts(found))
		e.Port = chosen.Port
		e.PodPort = chosen.Port
		e.PortName = chosen.Name
		return e, err
	}
	e.Port = int32(number)
	e.PodPort = int32(number)
	return e, nil
}

// containerPorts returns the ports that a pod's containers declare, in the form of a Service's.
func containerPorts(found *corev1.Pod) (ports []corev1.ServicePort) {
	for _, container := range slices.Concat(found.Spec.Containers, found.Spec.InitContainers) {
		for _, port := range container.Ports {
			ports = append(ports, corev1.ServicePort{Name: port.Name, Port: port.ContainerPort, Protocol: port.Protocol})
		}
	}
	return ports
}

// choosePort returns the TCP port that the target names, or the only one if it names none.
func choosePort(t Target, ports []corev1.ServicePort) (corev1.ServicePort, error) {
	ports = slices.DeleteFunc(ports, func(port corev1.ServicePort) bool { return port.Protocol != corev1.ProtocolTCP })
	var offered []string
	for _, port := range ports {
		number := strconv.Itoa(int(port.Port))
		isOnly := t.Port == "" && len(ports) == 1
		isNamed := t.Port != "" && (t.Port == port.Name || t.Port == number)
		if isOnly || isNamed {
			return port, nil
		}
		offered = append(offered, strings.TrimSuffix(number+" or "+port.Name, " or "))
	}
	if len(offered) == 0 {
		return corev1.ServicePort{}, errors.New(t.String() + " declares no TCP port: name a pod, and give port as a number")
	}
	return corev1.ServicePort{}, fmt.Errorf("set port to one of the TCP ports of %s: %s", t, strings.Join(offered, ", "))
}

// Dial opens one connection, which ends with ctx.
func (e Endpoint) Dial(ctx context.Context) (*pod.PortConn, error) {
	tunnel, err := e.OpenTunnel(ctx)
	if err != nil {
		return nil, err
	}
	return tunnel.Connect(e.PodPort)
}
