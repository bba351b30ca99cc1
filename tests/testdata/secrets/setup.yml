- name: Make what the modules work on
  no_log: true
  community.okd.k8s:
    namespace: "{{ ns }}"
    wait: "{{ item.kind in ['Deployment', 'Pod'] }}"
    definition: "{{ item }}"
  loop:
    - {apiVersion: v1, kind: Secret, metadata: {name: old}, stringData: {kept: "{{ value }}-kept", word: "{{ value }}-old"}}
    - {apiVersion: v1, kind: ServiceAccount, metadata: {name: robot}}
    - {apiVersion: v1, kind: ConfigMap, metadata: {name: registries}, data: {images: '{"registry.test/shop/web:1": one}'}}
    - {apiVersion: v1, kind: ServiceAccount, metadata: {name: builder}}
    - {apiVersion: build.openshift.io/v1, kind: BuildConfig, metadata: {name: web}, spec: {source: {dockerfile: FROM scratch}, strategy: {dockerStrategy: {}}}}
    - {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {clusterIP: None, ports: [{port: 80}]}}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        replicas: 0
        selector: {matchLabels: {app: web}}
        template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: "registry.test/busybox:1"}]}}
    - apiVersion: v1
      kind: Pod
      metadata: {name: web}
      spec: {serviceAccountName: robot, terminationGracePeriodSeconds: 0, containers: [{name: web, image: "registry.test/busybox:1"}]}
  register: made
- name: Give the Deployment a history
  kubeplay.core.k8s_rollout: {kind: Deployment, name: web, namespace: "{{ ns }}", state: restarted, wait: true}
- name: Give a release a history
  no_log: true
  kubeplay.core.helm: {name: aged, namespace: "{{ ns }}", chart_ref: "{{ chart }}", values: {word: "{{ value }}-{{ item }}"}}
  loop: [1, 2]
