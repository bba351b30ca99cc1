# needs: pods
# uncompared
- name: Name a host for each Job, so that they run side by side
  hosts: localhost
  gather_facts: false
  vars:
    image: registry.test/busybox:1
    # PID 1 ignores SIGTERM unless it has a trap.
    stubborn: {name: main, image: "{{ image }}", command: [sh, -c, "echo working; sleep 600"]}
    proxy: {name: proxy, image: "{{ image }}", command: [sh, -c, "trap 'exit 143' TERM; echo listening; sleep 600 & wait"]}
    crashing: {name: proxy, image: "{{ image }}", restartPolicy: Always, command: [sh, -c, "sleep 1; exit 1"]}
    cases:
      # The node looks at a log's size every ten seconds.
      rotated:
        pod: {containers: [{name: main, image: "{{ image }}", command: [sh, -c, "sleep 4; yes $(printf %0999d 0) | head -n 11000; sleep 12; echo last"]}]}
        want: {rc: 0, size: 11000005}
      crashing_sidecar:
        pod:
          initContainers: ["{{ crashing }}"]
          containers: [{name: main, image: "{{ image }}", command: [sh, -c, "sleep 12; echo whole"]}]
        want: {rc: 0, log: "whole\n"}
      missing_variable:
        pod: {containers: ["{{ stubborn | combine({'envFrom': [{'secretRef': {'name': 'absent'}}]}) }}"]}
        want: {says: 'cannot start.*secret "absent" not found', log: ""}
      missing_volume:
        pod:
          volumes: [{name: keys, secret: {secretName: absent}}]
          containers: ["{{ stubborn | combine({'volumeMounts': [{'name': 'keys', 'mountPath': '/keys'}]}) }}"]
        want: {says: 'cannot start.*secret "absent" not found', log: ""}
      held_by_sidecar:
        timeout: 20
        pod: {containers: [{name: main, image: "{{ image }}", command: [echo, done]}, "{{ proxy }}"]}
        want: {says: proxy still runs, log: "done\n"}
      deadline:
        job: {activeDeadlineSeconds: 20}
        pod: {initContainers: ["{{ proxy | combine({'restartPolicy': 'Always'}) }}"], containers: ["{{ stubborn }}"]}
        want: {says: DeadlineExceeded, rc: 137, log: "working\n"}
      failed_init:
        pod:
          initContainers:
            - "{{ proxy | combine({'restartPolicy': 'Always'}) }}"
            - {name: migrate, image: "{{ image }}", command: [sh, -c, "echo no table; exit 7"]}
          containers: ["{{ stubborn }}"]
        want: {says: "container migrate: Error", rc: 7, log: "no table\n"}
      killed_sibling:
        job: {parallelism: 2, completions: 2, completionMode: Indexed}
        pod:
          containers:
            - name: main
              image: "{{ image }}"
              command: [sh, -c, "echo $JOB_COMPLETION_INDEX; [ $JOB_COMPLETION_INDEX = 0 ] && exit 3; sleep 600"]
        want: {says: exit code 3, rc: 3, log: "0\n"}
  tasks:
    - ansible.builtin.add_host: {name: "{{ item.key }}", groups: jobs, case: "{{ item.value }}", ansible_connection: local}
      loop: "{{ cases | dict2items }}"
      loop_control: {label: "{{ item.key }}"}

- name: Each Job reports the container that decided it, and leaves no pod running
  hosts: jobs
  gather_facts: false
  strategy: free
  tasks:
    - kubeplay.core.k8s_job:
        namespace: "{{ ns }}"
        wait_timeout: "{{ case.timeout | default(120) }}"
        definition:
          spec: "{{ case.job | default({}) | combine({'template': {'spec': case.pod | combine({'terminationGracePeriodSeconds': 3})}}) }}"
      register: job
      failed_when: false
    - kubernetes.core.k8s_info:
        kind: Pod
        namespace: "{{ ns }}"
        label_selectors: ["job-name={{ job.name }}"]
        field_selectors: [status.phase!=Succeeded, status.phase!=Failed]
      register: active
    - ansible.builtin.assert:
        that:
          - job.rc | default(none) == case.want.rc | default(none)
          - job.msg | default('') is search(case.want.says | default('^$'))
          - job.log | length == case.want.size if 'size' in case.want else job.log == case.want.log
          - active.resources == []
        fail_msg: "{{ job.rc | default(none) }}, {{ job.msg | default('') }}, {{ job.log | length }} bytes: {{ job.log[-200:] }}"
