# smoke
# uncompared
- name: Folders, globs, kustomizations and lists as src
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}"}
  roles: [folders]
  vars:
    files: roles/folders/files
  tasks:
    - name: A source that gives nothing fails the task before any write
      kubernetes.core.k8s: {src: "{{ item.src }}"}
      loop:
        - {src: ["{{ files }}/app/deeper", "{{ files }}/nothing"], says: "holds no .yaml, .yml or .json file"}
        - {src: "{{ files }}/app/*.toml", says: no file matches it}
        - {src: ["{{ files }}/app/deeper", missing], says: "Could not find or access 'missing'"}
        - {src: "{{ files }}/**/*.yml", says: "set recursive: true"}
        - {src: "{{ files }}/app/*.md", says: README.md}
        - {src: [], says: src is an empty list}
        - {src: [""], says: an item of src is empty}
        - {src: [{kind: ConfigMap}], says: use definition}
      register: refused
      failed_when: refused is changed or item.says not in refused.msg
    - name: A glob is also searched beside the playbook, though the files folder exists
      kubernetes.core.k8s: {src: "ro*/folders/files/app/3*"}
      register: beside
      failed_when: beside is failed or beside.result.metadata.name != 'vaulted'
    - name: The second run changed nothing, and the vaulted value was decrypted
      ansible.builtin.assert:
        that:
          - folders_written.results[0].changes | map(attribute='action') | list == ['create'] * 5
          - folders_written.results[1] is not changed and folders_written.results[1].changes == []
          - lookup('kubernetes.core.k8s', kind='Secret', namespace=ns, resource_name='prod-login', decode=true).stringData.PASSWORD == 'from-the-vault'
          - query('kubernetes.core.k8s', kind='ConfigMap', namespace=ns, resource_name='deep') == []
