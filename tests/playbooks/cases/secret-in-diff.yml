- name: A diff must not show Secret values
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Choose a namespace
      ansible.builtin.set_fact:
        ns: "case-04-{{ 999999 | random }}"

    - name: Trial
      block:
        - name: Create the namespace
          kubernetes.core.k8s: {kind: Namespace, name: "{{ ns }}"}

        - name: Set a password, then rotate it
          kubernetes.core.k8s:
            apply: true
            definition:
              apiVersion: v1
              kind: Secret
              metadata: {name: db, namespace: "{{ ns }}"}
              stringData: {password: "{{ item }}"}
          diff: true
          loop: [first-dummy-value, second-dummy-value]
          register: rotated
          tags: ["differs:secret-diff"]

        - name: The diff names the key and shows neither value
          vars:
            shown: "{{ rotated.results[1].diff | to_json }}"
          ansible.builtin.assert:
            that:
              - rotated.results[1] is changed
              - "'password' in shown"
              - "'dummy-value' not in shown"
              - "'first-dummy-value' | b64encode not in shown"
              - "'second-dummy-value' | b64encode not in shown"
      always:
        - name: Remove the namespace
          kubernetes.core.k8s: {kind: Namespace, name: "{{ ns }}", state: absent}
