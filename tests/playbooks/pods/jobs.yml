# needs: pods
# uncompared
- name: One-off Jobs
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}"}
  vars:
    image: registry.test/busybox:1
    template: {spec: {restartPolicy: OnFailure, containers: [{name: backup, image: "{{ image }}", command: [echo], args: [saved]}]}}
  tasks:
    - name: Define a CronJob
      kubernetes.core.k8s:
        kind: CronJob
        name: backup
        definition: {spec: {schedule: "0 0 1 1 *", suspend: true, jobTemplate: {spec: {ttlSecondsAfterFinished: 0, template: "{{ template }}"}}}}
      register: cron
    - name: Check mode starts none
      kubeplay.core.k8s_job: {image: "{{ image }}", keep: true}
      check_mode: true
      diff: true
      register: previewed
    - name: Run each kind
      kubeplay.core.k8s_job: "{{ item }}"
      loop:
        - {image: "{{ image }}", argv: [sh, -c, 'echo "$0 $WORD"', "$(WORD) $$"], env: {WORD: "a$$b"}}
        - {from_cronjob: backup}
        - {definition: {spec: {template: "{{ template }}"}}, name: kept, keep: true}
      register: ran
    - name: Each of these fails
      kubeplay.core.k8s_job: "{{ item.options }}"
      loop:
        - {options: {from_cronjob: backup, argv: [sh, -c, "seq 30; exit 3"]}, says: exit code 3}
        - {options: {image: "{{ image }}", argv: [sleep, "600"], wait_timeout: 1}, says: Timed out}
        - {options: {image: "Not An Image"}, says: InvalidImageName}
        - {options: {image: "{{ image }}", name: kept}, says: exists already}
        - {options: {image: "{{ image }}", impersonate_user: nobody}, says: To allow it}
        - {options: {image: "{{ image }}", argv: []}, says: argv is empty}
        - {options: {image: ""}, says: is empty}
        - {options: {from_cronjob: missing}, says: not found}
        - {options: {definition: {kind: Pod, apiVersion: v1}}, says: must be a batch/v1 Job}
        - {options: {definition: {spec: {}}}, says: has no spec.template}
      register: refused
      failed_when: item.says not in refused.msg
    - name: A CronJob with no Job has no pod
      kubernetes.core.k8s_log: {workload: cronjob/backup}
      register: jobless
      failed_when: "'has no Job now' not in jobless.msg"
    - name: Keep a Job that the CronJob owns
      kubeplay.core.k8s_job:
        name: owned
        argv: [echo, owned]
        keep: true
        definition:
          metadata: {ownerReferences: [{apiVersion: batch/v1, kind: CronJob, name: backup, uid: "{{ cron.result.metadata.uid }}", controller: true}]}
          spec: {template: "{{ template }}"}
    - name: Read its log by the CronJob's name
      kubernetes.core.k8s_log: {workload: cronjob/backup}
      register: latest
    - name: Admit only restricted pods
      kubernetes.core.k8s: {kind: Namespace, name: "{{ ns }}", definition: {metadata: {labels: {pod-security.kubernetes.io/enforce: restricted}}}}
    - name: A pod that is refused fails the task early
      kubeplay.core.k8s_job: {image: "{{ image }}"}
      register: barred
      failed_when: "'its pod was rejected' not in barred.msg"
    - name: Each ran once, and only the kept ones are left
      ansible.builtin.assert:
        that:
          - previewed is changed and previewed.diff.after.kind == 'Job' and 'rc' not in previewed
          - ran.results | map(attribute='log') | list == ['$(WORD) $$ a$$b\n', 'saved\n', 'saved\n']
          - ran.results | map(attribute='rc') | list == [0, 0, 0] and ran.results[1].name is match('backup-')
          - refused.results[0].rc == 3 and refused.results[0].log_lines | length == 30 and 'rc' not in refused.results[1]
          - query('kubernetes.core.k8s', kind='Job', namespace=ns) | map(attribute='metadata.name') | list == ['kept', 'owned']
          - latest.log == 'owned\n'
