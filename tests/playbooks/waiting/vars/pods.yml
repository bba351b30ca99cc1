image: registry.test/busybox:1
sleeps: {name: main, image: "{{ image }}", command: [sleep, "600"]}
crashes: {name: main, image: "{{ image }}", command: [sh, -c, exit 3]}
completes: {name: main, image: "{{ image }}", command: ["true"]}
unpullable: {name: main, image: registry.test/missing:1, imagePullPolicy: Never}

# These expect the variables app and container.
pod_template:
  metadata: {labels: {app: "{{ app }}"}}
  spec: {terminationGracePeriodSeconds: 0, containers: ["{{ container }}"]}
workload_spec:
  selector: {matchLabels: {app: "{{ app }}"}}
  template: "{{ pod_template }}"
job_spec:
  backoffLimit: 0
  template: {spec: {restartPolicy: Never, containers: ["{{ container }}"]}}
