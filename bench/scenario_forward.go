package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"time"
)

var uriAgainstKubectl = scenario{
	name: "uri", title: "30 tasks of `k8s_uri`, against `uri` through `kubectl port-forward`",
	unit: "%", targetUnder: 100, onlyKubeplay: true,
	measure: withServer(func(ctx context.Context, t trial) (float64, error) {
		port, err := t.kubectlForward(ctx, "80")
		if err != nil {
			return 0, err
		}
		uriTask := "- ansible.builtin.uri: {url: 'http://127.0.0.1:" + port + "/?%d', use_proxy: false}"
		theirs, err := t.run(ctx, playbook{ok: taskCount, tasks: numbered(uriTask, taskCount)})
		if err != nil {
			return 0, err
		}
		const k8sURITask = "- kubeplay.core.k8s_uri: {namespace: '{{ ns }}', service: box, port: 80, path: '/?%d'}"
		ours, err := t.run(ctx, playbook{ok: taskCount, tasks: numbered(k8sURITask, taskCount)})
		return 100 * ours.Seconds() / theirs.Seconds(), err
	}),
}

var bigForward = scenario{
	name: "forward", title: "500 MiB through `k8s_port_forward`, against `kubectl port-forward`",
	unit: "%", targetUnder: 125, onlyKubeplay: true,
	measure: withServer(func(ctx context.Context, t trial) (float64, error) {
		port, err := t.kubectlForward(ctx, "81")
		if err != nil {
			return 0, err
		}
		theirs, err := timeDownload(ctx, port)
		if err != nil {
			return 0, err
		}
		ours := time.Duration(0)
		failure := errors.New("the forward named no port")
		_, err = t.run(ctx, playbook{ok: 3, changed: 1, tasks: `
- {kubeplay.core.k8s_port_forward: {namespace: "{{ ns }}", service: box, port: 81}, register: opened}
- ansible.builtin.debug: {msg: "Forwarding from 127.0.0.1:{{ opened.local_port }}"}
- kubeplay.core.k8s_info: {namespace: "{{ ns }}", kind: ConfigMap, name: measured, wait_count: 1}`,
			onLine: func(line string) {
				if found := forwardedPort.FindStringSubmatch(line); found != nil {
					ours, failure = timeDownload(ctx, found[1])
					// The playbook's last task waits for this ConfigMap, which keeps the forward open until now.
					_, _ = t.create(ctx, configMaps, "{apiVersion: v1, kind: ConfigMap, metadata: {name: measured}}")
				}
			},
		})
		return 100 * ours.Seconds() / theirs.Seconds(), errors.Join(err, failure)
	}),
}

var forwardedPort = regexp.MustCompile(`Forwarding from 127\.0\.0\.1:(\d+)`)

// withServer wraps a measure function, so that each round has a Service which serves
// HTTP on port 80, and sends bigFileSize bytes on port 81.
func withServer(measure func(context.Context, trial) (float64, error)) func(context.Context, trial) (float64, error) {
	return func(ctx context.Context, t trial) (float64, error) {
		_, err := t.run(ctx, playbook{ok: 1, changed: 1, tasks: fmt.Sprintf(`
- kubernetes.core.k8s:
    namespace: "{{ ns }}"
    wait: true
    definition:
      - kind: Service
        metadata: {name: box}
        spec: {clusterIP: None, selector: {app: box}, ports: [{name: a, port: 80}, {name: b, port: 81}]}
      - kind: Pod
        metadata: {name: box, labels: {app: box}}
        spec:
          terminationGracePeriodSeconds: 0
          containers:
            - name: main
              image: registry.test/busybox:1
              command: [sh, -c, "httpd -p 80 -h /www; exec nc -ll -p 81 -e dd if=/dev/zero bs=1M count=%d status=none"]
              startupProbe: {tcpSocket: {port: 80}, periodSeconds: 1}`, bigFileSize>>20)})
		if err != nil {
			return 0, err
		}
		return measure(ctx, t)
	}
}

// kubectlForward starts `kubectl port-forward` to a port of that Service, and returns the local port.
// It stays open until ctx ends.
func (t trial) kubectlForward(ctx context.Context, port string) (string, error) {
	kubectl := t.kubectl(ctx, "port-forward", "service/box", ":"+port)
	output, err := kubectl.StdoutPipe()
	if err == nil {
		err = kubectl.Start()
	}
	if err != nil {
		return "", err
	}
	line, _ := bufio.NewReader(output).ReadString('\n')
	go func() {
		_, _ = io.Copy(io.Discard, output)
		_ = kubectl.Wait()
	}()
	if found := forwardedPort.FindStringSubmatch(line); found != nil {
		return found[1], nil
	}
	return "", fmt.Errorf("kubectl port-forward said %q", line)
}

// timeDownload returns how long it takes to read bigFileSize bytes from a local port.
func timeDownload(ctx context.Context, port string) (time.Duration, error) {
	start := time.Now()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", "127.0.0.1:"+port)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	_ = conn.SetDeadline(start.Add(5 * time.Minute))
	_, err = io.CopyN(io.Discard, conn, bigFileSize)
	return time.Since(start), err
}
