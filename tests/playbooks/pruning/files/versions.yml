- ansible.builtin.import_tasks: item.yml
  vars: {set: versions, pair: [{metadata: {name: versions-app}}, {metadata: {name: versions-old}}]}
  when: inventory_hostname == 'red'

- ansible.builtin.import_tasks: item.yml
  vars: {set: versions, pair: [{metadata: {name: versions-app}}]}
  when: inventory_hostname == 'red'
