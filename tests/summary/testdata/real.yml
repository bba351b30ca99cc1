# A run without --check.
- hosts: localhost
  tasks:
    - {name: "write", stub: {create: ["new\e[2J\nline"], delete: [old]}}
    - {stub: {delete: [previewed]}, check_mode: true}
    - {name: secret, stub: {update: [classified]}, no_log: true}
    - {name: background, stub: {update: [async]}, async: 60, poll: 0, register: job}
    - {async_status: {jid: "{{ job.ansible_job_id }}"}, register: status, until: status is finished, retries: 60, delay: 1}
    - {async_status: {jid: "{{ job.ansible_job_id }}"}}
    - {name: polled, stub: {update: [polled]}, async: 60, poll: 1}
