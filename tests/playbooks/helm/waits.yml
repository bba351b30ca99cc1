# needs: pods
- name: A failed release says why, and is tried again
  hosts: localhost
  gather_facts: false
  module_defaults:
    kubernetes.core.helm: {name: web, namespace: "{{ ns }}", chart_ref: "{{ playbook_dir }}/files/slow", wait: true}
  tags: ["differs:helm-failed"]
  tasks:
    - name: A strict wait ends at the image, and atomic removes the release
      kubernetes.core.helm: {values: {image: missing}, strict: true, atomic: true, timeout: 10m}
      register: strict
      ignore_errors: true
    - name: Any other wait uses its time, and a failed release is never ok
      kubernetes.core.helm: {values: {image: missing}, timeout: 2s}
      loop: [1, 2]
      register: late
      ignore_errors: true
    - name: Mend it, twice
      kubernetes.core.helm: {values: {image: busybox}, timeout: 2m}
      loop: [1, 2]
      register: mended
    - name: Each failure named its cause
      ansible.builtin.assert:
        that:
          - strict is failed and 'ErrImageNeverPull' in strict.msg and 'has been uninstalled' in strict.stderr
          - late.results | select('failed') | select('changed') | list | length == 2
          - "'\"Deployment\" \"web\"' in late.results[1].msg and 'pod ' ~ ns ~ '/web-' in late.results[1].msg"
          - late.results[1].rc == 1 and late.results[1].stderr is match('Error. UPGRADE FAILED')
          - mended.results | map(attribute='changed') | list == [true, false]
          - mended.results[1].status.revision == '3'
