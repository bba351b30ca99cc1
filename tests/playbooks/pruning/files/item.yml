- name: Apply one item's objects
  kubernetes.core.k8s: {definition: "{{ pair }}", prune: {set: "{{ set }}"}}
  register: one_item
  failed_when: false

- name: Keep its result
  ansible.builtin.set_fact:
    included: "{{ included | default([]) + [one_item] }}"
