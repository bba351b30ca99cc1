image: registry.test/busybox:1
sleeps: {name: main, image: "{{ image }}", command: [sleep, "600"]}
# Without a probe, a container counts as ready for the instant that it runs.
crashes: {name: main, image: "{{ image }}", command: [sh, -c, echo no database; exit 3], readinessProbe: {exec: {command: ["false"]}}}
completes: {name: main, image: "{{ image }}", command: ["true"], readinessProbe: {exec: {command: ["false"]}}}
unpullable: {name: main, image: registry.test/missing:1, imagePullPolicy: Never}

# These expect the variables app and container.
pod_template:
  metadata: {labels: {app: "{{ app }}"}}
  # Only a kubelet sets this label, so a DaemonSet leaves out the nodes that other tests make up.
  spec: {nodeSelector: {kubernetes.io/os: linux}, terminationGracePeriodSeconds: 0, containers: ["{{ container }}"]}
workload_spec:
  selector: {matchLabels: {app: "{{ app }}"}}
  template: "{{ pod_template }}"
job_spec:
  backoffLimit: 0
  template: {spec: {restartPolicy: Never, containers: ["{{ container }}"]}}
