# Each way in which a task can run, under --check.
- hosts: localhost
  handlers:
    - {name: handler, stub: {recreate: [by-handler]}}
  tasks:
    - name: plain
      stub: {create: [one], delete: [old], result: {diff: {before: {size: 1}, after: {size: 2}}}}
      register: plain
      notify: handler
    - {debug: {var: plain}}
    - {name: loop, stub: {update: ["item-{{ item }}"]}, loop: [1, 2, 3], when: item != 2}
    - {name: quiet, stub: {update: [quiet]}, changed_when: false, diff: false}
    - {name: ignored, stub: {create: [ignored], result: {failed: true}}, ignore_errors: true}
    - block: [{name: rescued, stub: {create: [rescued], result: {failed: true}}}]
      rescue: [{include_tasks: included.yml, loop: [1, 2]}]
    - name: retried
      stub: {update: [retried], drift: [edited]}
      register: retried
      until: retried.attempts | default(0) == 2
      delay: 0
    - {name: preview, stub: {delete: [previewed], result: {unknown: [previewed]}}, check_mode: true}
    - check_mode: true
      block: [{stub: {delete: [previewed]}}, {raw: "true"}]
    - {name: for real, stub: {create: [written]}, check_mode: false}
    - {name: secret, stub: {delete: ["{{ item }}"], result: {unknown: [classified]}}, loop: [classified-1, classified-2], no_log: true}
    - {name: job, stub: {result: {unknown: [A Job would run.], skipped: true}}}

    - {echo: {result: {changed: true, changes: [{action: delete, name: foreign}], unknown: [foreign]}}}
    - {stub: {foreign: true, delete: [foreign]}}
    - {name: command, command: "true"}
    - {name: creates, command: "true", args: {creates: "{{ playbook_dir }}/missing"}}
    - {name: raw, raw: "true", loop: [1, 2], when: item == 2}
    - {name: secret raw, raw: "true", no_log: true}
    - {name: script, script: hosts}
    - {script: hosts, args: {creates: "{{ playbook_dir }}"}}
    - {raw: "true", when: false}
    - {raw: "true", loop: [1], when: false}
    - {raw: "true", loop: []}
    - {debug: {verbosity: 4}}
    - when: false
      block: [{stub: {delete: [skipped]}, no_log: true}]
    - no_log: "{{ 1 == 1 }}"
      block: [{name: inherited, stub: {delete: [classified]}}]
