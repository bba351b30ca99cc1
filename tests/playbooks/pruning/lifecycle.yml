# uncompared
- name: A set is installed, upgraded, guarded and removed
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}"}
  vars:
    label: applyset.kubernetes.io/part-of
    kept: {kind: ConfigMap, metadata: {name: kept}, data: {version: one}}
    one:
      - "{{ kept }}"
      - {kind: Secret, metadata: {name: dropped}, stringData: {word: planted-secret}}
      - {kind: Service, metadata: {name: web}, spec: {clusterIP: None, selector: {app: web}, ports: [{port: 80}]}}
      - {kind: Endpoints, metadata: {name: external}}
      - {kind: ClusterRole, metadata: {name: "{{ ns }}"}}
      - {kind: ConfigMap, metadata: {name: pinned, annotations: {kubeplay/prune: disabled}}}
      - {kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}
    two:
      - "{{ kept | combine({'data': {'version': 'two'}}) }}"
      - "{{ one[2] }}"
  tasks:
    - name: Install in check mode, then twice
      kubernetes.core.k8s: {definition: "{{ one }}", apply: true, prune: {set: app}}
      check_mode: "{{ item == 'check' }}"
      loop: [check, first, second]
      register: installed
    - name: Wait for the Endpoints that copy the Service's labels
      kubernetes.core.k8s_info: {kind: Endpoints, name: web, wait_count: 1}
      register: copied
    - name: Upgrade in check mode, then twice
      kubernetes.core.k8s: {definition: "{{ two }}", apply: true, prune: {set: app}}
      check_mode: "{{ item == 'check' }}"
      diff: true
      loop: [check, first, second]
      register: upgraded
    - name: Only what the set applied and dropped was pruned
      vars:
        parent: "{{ lookup('kubernetes.core.k8s', kind='Secret', namespace=ns, resource_name='app').metadata }}"
        member: "{{ installed.results[1].result.results[0].result.metadata }}"
      ansible.builtin.assert:
        that:
          - installed.results | map(attribute='changed') | list == [true, true, false]
          - installed.results[0].changes == installed.results[1].changes and installed.results[1].pruned == []
          - member.labels[label] == parent.labels['applyset.kubernetes.io/id'] == copied.resources[0].metadata.labels[label]
          - label not in member.annotations['kubectl.kubernetes.io/last-applied-configuration'] | string
          - parent.annotations['applyset.kubernetes.io/contains-group-kinds'] == 'ConfigMap,PersistentVolumeClaim,Service'
          - upgraded.results | map(attribute='changed') | list == [true, true, false]
          - upgraded.results[0].pruned == upgraded.results[1].pruned and upgraded.results[2].pruned == []
          - upgraded.results[1].pruned | map(attribute='name') | list == [ns, 'external', 'dropped']
          - "upgraded.results[1].pruned[2] == {'apiVersion': 'v1', 'kind': 'Secret', 'namespace': ns, 'name': 'dropped'}"
          - upgraded.results[1].changes | map(attribute='action') | list == ['update', 'delete', 'delete', 'delete']
          - upgraded.results[1].diff | length == 4 and 'planted-secret' | b64encode not in upgraded | string
          - query('kubernetes.core.k8s', kind='Endpoints', namespace=ns) | map(attribute='metadata.uid') | list == [copied.resources[0].metadata.uid]

    - name: Make what others own
      kubernetes.core.k8s:
        kind: ConfigMap
        definition:
          - metadata: {name: of-helm, annotations: {meta.helm.sh/release-name: web}}
          - metadata: {name: controlled, ownerReferences: [{apiVersion: v1, kind: Namespace, name: "{{ ns }}", uid: "{{ uid }}", controller: true}]}
          - {kind: Secret, metadata: {name: plain}}
      vars:
        uid: "{{ lookup('kubernetes.core.k8s', kind='Namespace', resource_name=ns).metadata.uid }}"
    - name: Each of these is rejected before any write
      kubernetes.core.k8s: "{{ {'prune': {'set': 'other'}, 'definition': [fresh] + item.objects | default([])} | combine(item.options | default({})) }}"
      vars:
        fresh: {kind: ConfigMap, metadata: {name: fresh}}
      loop:
        - {options: {definition: [], prune: {set: app}}, says: set prune.allow_empty}
        - {options: {definition: null, prune: {set: app}}, says: set prune.allow_empty}
        - {options: {label_selectors: [a=b]}, says: cannot be combined with label_selectors}
        - {options: {continue_on_error: true}, says: cannot be combined with continue_on_error}
        - {options: {generate_name: a-}, says: cannot be combined with generate_name}
        - {options: {state: patched}, says: "cannot be combined with state: patched"}
        - {options: {state: absent, prune: {set: app}}, says: removes the whole set}
        - {options: {prune: {set: ""}}, says: must be a name}
        - {options: {prune: {set: app, namespace: ""}}, says: never guesses}
        - {options: {prune: {set: plain}}, says: is not this set's parent}
        - {objects: [{kind: ConfigMap, metadata: {generateName: a-}}], says: has no name}
        - {objects: ["{{ kept }}"], says: belongs to another set}
        - {objects: [{kind: ConfigMap, metadata: {name: of-helm}}], says: belongs to Helm}
        - {objects: [{kind: ConfigMap, metadata: {name: controlled}}], says: which controls it}
        - {objects: [{kind: Secret, metadata: {name: app}}], says: is the parent of a set}
        - {objects: [{kind: Secret, metadata: {name: other}}], says: parent is a Secret of that name}
      register: refused
      failed_when: refused is changed or item.says not in refused.msg
    - name: Nor may k8s_config replace the parent's keys
      kubeplay.core.k8s_config: {kind: Secret, name: app, literals: {a: b}}
      register: replaced
      failed_when: "'is the parent of a set' not in replaced.msg"
    - name: A write that fails prunes nothing
      kubernetes.core.k8s: {definition: ["{{ two[0] }}", {kind: ConfigMap, metadata: {name: Not Valid}}], prune: {set: app}}
      register: broken
      failed_when: broken.pruned != [] or 'Nothing was pruned' not in broken.msg

    - name: Empty the set
      kubernetes.core.k8s: {definition: [], prune: {set: app, allow_empty: true}}
      register: emptied
    - name: Drop the annotation
      kubernetes.core.k8s: {kind: ConfigMap, name: pinned, definition: {metadata: {annotations: {kubeplay/prune: null}}}}
    - name: Remove the set in check mode, then twice
      kubernetes.core.k8s: {state: absent, wait: true, prune: {set: app, allow: [PersistentVolumeClaim]}}
      check_mode: "{{ item == 'check' }}"
      loop: [check, first, second]
      register: removed
    - name: The set is gone, and nothing else
      ansible.builtin.assert:
        that:
          - emptied.pruned | map(attribute='name') | list == ['kept', 'web']
          - removed.results | map(attribute='changed') | list == [true, true, false]
          - removed.results[1].pruned | map(attribute='name') | list == ['pinned', 'data']
          - query('kubernetes.core.k8s', kind='Secret', namespace=ns) | map(attribute='metadata.name') | select('in', ['app', 'other', 'plain']) | list == ['plain']
          - query('kubernetes.core.k8s', kind='ConfigMap', namespace=ns) | map(attribute='metadata.name') | reject('search', 'root-ca') | list == ['controlled', 'of-helm']
