# needs: openshift
- name: Templates are rendered, and their objects made and deleted
  hosts: localhost
  gather_facts: false
  vars:
    file: "{{ playbook_dir }}/files/shop-template.yml"
    values_file: "{{ playbook_dir }}/files/shop.env"
    shop: "{{ lookup('file', file) | from_yaml }}"
  tasks:
    - name: Store the Template
      community.okd.k8s: {namespace: "{{ ns }}", src: "{{ file }}"}
    - name: Render it by name, from a file and inline
      community.okd.openshift_process:
        name: "{{ item.name | default(omit) }}"
        src: "{{ item.src | default(omit) }}"
        definition: "{{ item.definition | default(omit) }}"
        namespace: "{{ ns }}"
        parameter_file: "{{ values_file }}"
        parameters: {PORT: "8080", SPARE: x}
      loop: [{name: shop}, {src: "{{ file }}"}, {definition: "{{ shop }}"}]
      register: rendered
    - name: Create in check mode, then twice
      community.okd.openshift_process: {src: "{{ file }}", parameter_file: "{{ values_file }}", namespace_target: "{{ ns }}", state: present}
      check_mode: "{{ item == 'check' }}"
      loop: [check, first, second]
      register: made
    - name: Change a number, and let the password be generated
      community.okd.openshift_process: {src: "{{ file }}", parameters: {NAME: shop, PORT: 81, GREETING: good day}, namespace_target: "{{ ns }}", state: present}
      diff: true
      register: updated
      tags: ["differs:template-parameters"]
    - name: Delete twice
      community.okd.openshift_process: {src: "{{ file }}", parameters: {NAME: shop}, namespace_target: "{{ ns }}", state: absent}
      loop: [1, 2]
      register: deleted
    - name: Refuse bad input
      community.okd.openshift_process:
        name: "{{ item.name | default(omit) }}"
        namespace: "{{ item.namespace | default(omit) }}"
        definition: "{{ item.definition | default(omit) }}"
        parameter_file: "{{ item.file | default(omit) }}"
        parameters: "{{ item.parameters | default(omit) }}"
      loop:
        - {says: One of resource_definition}
        - {name: shop, says: namespace is required}
        - {name: missing, namespace: "{{ ns }}", says: Failed to retrieve Template}
        - {definition: "{{ shop }}", says: parameter NAME is required}
        - {definition: ["{{ shop }}", "{{ shop }}"], says: Multiple Template resources}
        - {definition: "{{ shop }}", file: "{{ values_file }}", parameters: {NAME: x}, says: Duplicate value for 'NAME'}
        - {definition: "{{ shop }}", file: /missing.env, says: Error accessing}
      register: refused
      failed_when: item.says not in refused.msg
    - name: Each did its part
      ansible.builtin.assert:
        that:
          - rendered is not changed and rendered.results | map(attribute='resources') | unique | length == 1
          - rendered.results[0].message == 'Made shop'
          - rendered.results[0].resources[0].data.greeting == 'good day, shop'
          - rendered.results[0].resources[1].stringData.password == 'a=b-c-d-e'
          - rendered.results[0].resources[2].spec.port.targetPort == 8080
          - made.results | map(attribute='changed') | list == [true, true, false]
          - made.results[1].result.results[0].result.metadata.namespace == ns
          - updated.result.results | map(attribute='changed') | list == [false, true, true]
          - updated.result.results[1].result.data.password | b64decode is match('[a-z]{12}$')
          - updated.result.results[1].result.data.password not in updated.diff | to_json
          - updated.result.results[2].diff.after.spec.port.targetPort == 81
          - refused.results[2].status == 404
          - deleted.results | map(attribute='changed') | list == [true, false]
