# Several hosts and clusters, in a run that fails.
- hosts: all
  strategy: free
  tasks:
    - {name: free, stub: {create: [x], server: "https://{{ inventory_hostname }}.test"}}
    - {name: loopback, stub: {create: [x], cluster: default, server: "https://127.0.0.1:6443", remote: true}}
- hosts: all
  tasks:
    - {name: once, stub: {create: [once], cluster: dev}, run_once: true}
    - {name: delegated, stub: {update: [x], cluster: default, server: "https://127.0.0.1:6443", remote: true}, delegate_to: a}
- hosts: all
  serial: 1
  tasks:
    - {name: serial, stub: {update: [x], cluster: dev}}
- hosts: all
  tasks:
    - block: [{name: rescued, fail: {}}]
      rescue: [{name: gone, stub: {result: {unreachable: true, msg: no route}}, when: inventory_hostname == 'b'}]
    - {name: half, stub: {delete: [half], cluster: dev, result: {failed: true, msg: forbidden}}}
