- name: Apply more with each item
  kubernetes.core.k8s: {definition: "{{ objects[:item] }}", prune: {set: tasks}}
  vars:
    objects: [{metadata: {name: second}}, {metadata: {name: extra}}]
  loop: [1, 2]
  register: growing
  failed_when: false
