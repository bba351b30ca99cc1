package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"regexp"
	"time"

	"kubeplay/tests/rig/testenv"
)

var uriAgainstKubectl = scenario{
	name: "uri", title: "30 tasks of `k8s_uri`, against `uri` through `kubectl port-forward`", unit: "%", under: 100, onlyKubeplay: true,
	measure: withServer(func(ctx context.Context, t trial) (float64, error) {
		port, err := t.kubectlForward(ctx, "80")
		if err != nil {
			return 0, err
		}
		theirs, err := t.run(ctx, playbook{ok: taskCount, tasks: numbered("- ansible.builtin.uri: {url: 'http://127.0.0.1:"+port+"/?%d', use_proxy: false}", taskCount)})
		if err != nil {
			return 0, err
		}
		ours, err := t.run(ctx, playbook{ok: taskCount, tasks: numbered("- kubeplay.core.k8s_uri: {namespace: '{{ ns }}', service: box, port: 80, path: '/?%d'}", taskCount)})
		return 100 * ours.Seconds() / theirs.Seconds(), err
	}),
}

var bigForward = scenario{
	name: "forward", title: "500 MiB through `k8s_port_forward`, against `kubectl port-forward`", unit: "%", under: 125, onlyKubeplay: true,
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
					_, _ = t.create(ctx, configMaps, "{apiVersion: v1, kind: ConfigMap, metadata: {name: measured}}") // The wait fails without it.
				}
			},
		})
		return 100 * ours.Seconds() / theirs.Seconds(), errors.Join(err, failure)
	}),
}

var forwardedPort = regexp.MustCompile(`Forwarding from 127\.0\.0\.1:(\d+)`)

// withServer measures beside a Service that has HTTP on port 80, and on port 81 sends bigFileSize bytes.
func withServer(measure func(context.Context, trial) (float64, error)) func(context.Context, trial) (float64, error) {
	return func(ctx context.Context, t trial) (float64, error) {
		_, err := t.run(ctx, playbook{ok: 1, changed: 1, tasks: fmt.Sprintf(`
- kubernetes.core.k8s:
    namespace: "{{ ns }}"
    wait: true
    definition:
      - {kind: Service, metadata: {name: box}, spec: {clusterIP: None, selector: {app: box}, ports: [{name: a, port: 80}, {name: b, port: 81}]}}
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

// kubectlForward returns the local port, which stays open until ctx ends.
func (t trial) kubectlForward(ctx context.Context, port string) (string, error) {
	kubectl := t.Command(ctx, filepath.Join(testenv.Bin("cluster"), "kubectl"), "-n", t.namespace, "port-forward", "service/box", ":"+port)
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

func timeDownload(ctx context.Context, port string) (time.Duration, error) {
	began := time.Now()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", "127.0.0.1:"+port)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	_ = conn.SetDeadline(began.Add(5 * time.Minute))
	_, err = io.CopyN(io.Discard, conn, bigFileSize)
	return time.Since(began), err
}
