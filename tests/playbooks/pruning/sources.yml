# uncompared
- name: Nothing is pruned after an incomplete read
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}"}
  vars:
    work: "{{ lookup('ansible.builtin.env', 'HOME') }}/sources"
  tasks:
    - name: Write a directory for each way to lose the ConfigMap db
      ansible.builtin.shell: |
        set -e
        object() { echo "{apiVersion: v1, kind: ConfigMap, metadata: {name: $1}, data: {from: '$2'}}"; }
        for way in whole blank newline comment submodule template unread values twice built unlisted list joined; do
          mkdir -p {{ work | quote }}/$way
          cd {{ work | quote }}
          object web >$way/web.yml
        done
        object db >whole/db.yml
        : >blank/db.yml
        printf '\357\273\277---\r\n' >newline/db.yml
        echo '# The database has moved.' >comment/db.yml
        mkdir submodule/db unread/db
        object db >template/db.yml.j2
        object db >unread/db/db.yml
        echo 'replicas: 2' >values/values.yaml
        object web patch >twice/web-patch.yml
        echo '{apiVersion: v1, kind: List, items: []}' >list/db.yml
        printf 'kind: ConfigMap\nmetadata: {name: %s}\n' db other >joined/db.yml
        : >built/db.yml
        echo 'resources: [web.yml, db.yml]' >built/kustomization.yaml
        object db >unlisted/db.yml
        echo 'resources: [web.yml]' >unlisted/kustomization.yaml
      changed_when: true
    - name: Install
      kubernetes.core.k8s: {src: "{{ work }}/whole", prune: {set: app}}

    - name: Each of these fails before any write, and names the path
      kubernetes.core.k8s: "{{ {'prune': {'set': 'app'}} | combine(item.options) }}"
      loop:
        - {options: {src: "{{ work }}/blank"}, says: blank/db.yml is empty}
        - {options: {src: "{{ work }}/newline/*.yml"}, says: newline/db.yml is empty}
        - {options: {src: "{{ work }}/list"}, says: list/db.yml is empty}
        - {options: {src: "{{ work }}/joined"}, says: A --- may be missing}
        - {options: {definition: [{kind: ConfigMap, metadata: {name: web}}, null]}, says: item 2 of definition is empty}
        - {options: {src: "{{ work }}/built"}, says: built/db.yml is empty}
        - {options: {template: ["{{ work }}/blank/web.yml", "{{ work }}/blank/db.yml"]}, says: blank/db.yml is empty}
        - {options: {src: "{{ work }}/submodule", recursive: true}, says: submodule/db is an empty directory}
        - {options: {src: "{{ work }}/submodule/*"}, says: submodule/db is an empty directory}
        - {options: {src: "{{ work }}/template"}, says: template/db.yml.j2 is a template}
        - {options: {src: "{{ work }}/unread"}, says: unread/db is not read}
        - {options: {src: "{{ work }}/twice", prune: null}, says: "twice/web-patch.yml and {{ work }}/twice/web.yml"}
        - {options: {src: "{{ work }}/unlisted/*", prune: null}, says: unlisted/kustomization.yaml is a kustomization}
        - {options: {src: "{{ work }}/whole", exclude: [""]}, says: an item of exclude is empty}
        - {options: {src: "{{ work }}/whole/db.yml", exclude: [db.yml]}, says: exclude leaves out every file}
      register: rejected
      failed_when: rejected is changed or item.says not in rejected.msg

    - name: With nothing to prune, the task goes on
      kubernetes.core.k8s: {src: ["{{ work }}/blank", "{{ work }}/template", "{{ work }}/whole/db.yml"], prune: {set: app}}
      register: complete
      failed_when: complete is failed or complete is changed
    - name: Files that are listed one by one may define the same object
      kubernetes.core.k8s: {src: ["{{ work }}/twice/web.yml", "{{ work }}/twice/web-patch.yml"]}
      check_mode: true

    - name: Each of these is a deliberate removal
      kubernetes.core.k8s: {src: "{{ work }}/{{ item.src }}", exclude: "{{ item.exclude | default(omit) }}", prune: {set: app}}
      check_mode: true
      loop:
        - {src: comment}
        - {src: unlisted}
        - {src: values, exclude: [values.yaml]}
        - {src: template, exclude: "*.j2"}
        - {src: unread, exclude: [db]}
      register: removal
      failed_when: removal is failed or removal.pruned | map(attribute='name') | list != ['db']
