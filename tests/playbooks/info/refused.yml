- name: A request that can't be answered is a failure, not an empty list
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Each fails, and names its cause
      tags: ["differs:refused-selector"]
      kubernetes.core.k8s_info:
        kind: "{{ item.kind | default('ConfigMap') }}"
        namespace: "{{ ns }}"
        name: "{{ item.name | default(omit) }}"
        field_selectors: "{{ item.fields | default([]) }}"
        label_selectors: "{{ item.labels | default([]) }}"
        wait: "{{ item.wait | default(false) }}"
      register: refused
      failed_when: item.cause not in refused.msg | default('') or 'resources' in refused or 'Timed out' in refused.msg
      loop:
        - {fields: [data.a=b], cause: data.a}
        - {fields: [data.a=b], wait: true, cause: data.a}
        - {labels: [a b c], cause: is not a selector}
        - {name: a/b, cause: may not contain '/'}
        - {name: a/b, wait: true, cause: may not contain '/'}
        - {kind: "", cause: kind is empty}
