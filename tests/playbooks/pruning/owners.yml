# smoke
# uncompared
- name: A set has one owner
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}", kind: ConfigMap}
  vars:
    ansible_async_dir: "{{ lookup('ansible.builtin.env', 'HOME') }}/async"
    pair: [{metadata: {name: "{{ set }}-shared"}}, {metadata: {name: "{{ set }}-{{ item }}"}}]
  tasks:
    - name: Apply a set
      kubernetes.core.k8s: {name: first, prune: {set: tasks}}
    - name: Another task with that set's name fails
      kubernetes.core.k8s: {name: second, prune: {set: tasks}}
      register: other
      failed_when: other is changed or 'defines none of the members' not in other.msg or 'ConfigMap ' ~ ns ~ '/first' not in other.msg
    - name: Unless it is meant
      kubernetes.core.k8s: {name: second, prune: {set: tasks, allow_empty: true}}
      register: meant
      failed_when: meant.pruned | map(attribute='name') | list != ['first']

    - name: Loop items that share a set
      kubernetes.core.k8s: {definition: "{{ pair }}", prune: {set: loop}}
      vars: {set: loop}
      loop: [red, blue]
      register: written
      failed_when: false
    - name: The same when the first has nothing to write, in check mode and for real
      kubernetes.core.k8s: {definition: "{{ pair }}", prune: {set: loop}}
      vars: {set: loop}
      check_mode: "{{ index < 2 }}"
      loop: [red, blue, red, blue]
      loop_control: {index_var: index}
      register: unchanged
      failed_when: false
    - name: The same with async
      kubernetes.core.k8s: {definition: "{{ pair }}", prune: {set: loop}}
      vars: {set: loop}
      async: 120
      poll: 1
      loop: [red, blue]
      register: background
      failed_when: false
    - name: The same in an include that loops
      ansible.builtin.include_tasks: files/item.yml
      vars: {set: loop}
      loop: [red, blue]
    - name: Each time the second item failed
      ansible.builtin.assert:
        that:
          - item[0].pruned == [] and 'kubeplay_siblings' not in item[0]
          - item[1] is not changed and 'another of its loop items or hosts' in item[1].msg and 'loop-red' in item[1].msg
      loop: "{{ (written.results + unchanged.results + background.results + included) | batch(2) | list }}"
      loop_control: {label: pair}

    - name: Items with a set each may prune
      kubernetes.core.k8s: {definition: "{{ pair }}", prune: {set: "{{ set }}"}}
      vars: {set: "{{ (item == 'blue') | ternary('loop', 'own') }}"}
      loop: [red, blue]
      register: separate
      failed_when: separate.pruned | map(attribute='name') | list != (item == 'blue') | ternary(['loop-red'], [])

    - name: A later item adds an object to what an unchanged one applies, in three runs
      ansible.builtin.include_tasks: files/growing.yml
    - ansible.builtin.include_tasks: files/growing.yml
    - ansible.builtin.include_tasks: files/growing.yml
    - name: In the later runs, the earlier item did not prune it
      ansible.builtin.assert:
        that: growing.results[0] is not changed and 'another of its loop items' in growing.results[0].msg

    - name: Make hosts
      ansible.builtin.add_host: {name: "{{ item }}", groups: tenants, ansible_connection: local}
      loop: [red, green, blue]

- name: Hosts that share a set, side by side
  hosts: tenants
  gather_facts: false
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}", kind: ConfigMap}
  vars:
    own: [{metadata: {name: hosts-shared}}, {metadata: {name: "hosts-{{ inventory_hostname }}"}}]
  tasks:
    - name: Each applies its own object
      kubernetes.core.k8s: {definition: "{{ own }}", prune: {set: hosts}}
      register: applied
      failed_when: false
    - name: One has succeeded, and keeps its object
      ansible.builtin.assert:
        that:
          - ansible_play_hosts | map('extract', hostvars, 'applied') | selectattr('changed') | list | length == 1
          - applied is changed or 'another of its loop items or hosts' in applied.msg
          - query('kubernetes.core.k8s', kind='ConfigMap', namespace=ns, resource_name='hosts-' ~ inventory_hostname) | length == applied.changed | int
    - name: All apply the same objects
      kubernetes.core.k8s: {name: hosts-shared, prune: {set: hosts}}
      register: same
    - name: One of them has pruned
      ansible.builtin.assert:
        that: ansible_play_hosts | map('extract', hostvars, 'same') | map(attribute='pruned') | flatten | length == 1
    - name: Apply two versions of a set from one host, by a file that an include imports twice
      ansible.builtin.include_tasks: files/versions.yml
    - name: That is no mistake
      ansible.builtin.assert:
        that: included[-1].pruned | map(attribute='name') | list == ['versions-old']
      when: inventory_hostname == 'red'
    - ansible.builtin.set_fact: {included: []}

- name: Hosts that share a set, in batches and through an include
  hosts: tenants
  gather_facts: false
  serial: 1
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}", kind: ConfigMap}
  vars:
    set: batches
    pair: [{metadata: {name: batches-shared}}, {metadata: {name: "batches-{{ inventory_hostname }}"}}]
  tasks:
    - ansible.builtin.include_tasks: files/item.yml
    - name: Only the first has succeeded
      ansible.builtin.assert:
        that: ((included[0] is changed) if inventory_hostname == 'red' else ('batches-red' in included[0].msg))
