# needs: pods
- name: Files go in and out, once
  hosts: localhost
  gather_facts: false
  vars:
    here: "/tmp/{{ ns }}"
  module_defaults:
    kubernetes.core.k8s_cp: {namespace: "{{ ns }}", pod: box}
  tasks:
    - name: Start a pod
      kubernetes.core.k8s:
        wait: true
        wait_sleep: 1
        definition:
          kind: Pod
          metadata: {name: box, namespace: "{{ ns }}"}
          spec:
            terminationGracePeriodSeconds: 0
            containers: [{name: main, image: "registry.test/busybox:1", command: [sleep, "600"]}]

    - name: Predict a copy
      kubernetes.core.k8s_cp: &greeting {content: héllo, remote_path: /tmp/new/greeting}
      check_mode: true
      register: predicted

    - name: Write content into a folder that is not there
      kubernetes.core.k8s_cp: *greeting
      register: first

    - name: Copy a folder into an existing one, and then only what it holds
      kubernetes.core.k8s_cp: {local_path: "{{ playbook_dir }}/roles/site/files/{{ item }}", remote_path: /tmp/new}
      loop: [pages, pages/]

    - name: Fetch a file under a new name
      kubernetes.core.k8s_cp: &fetch {state: from_pod, remote_path: /tmp/new/greeting, local_path: "{{ here }}.txt"}
      register: fetched

    - name: Fetch a folder under a new name
      kubernetes.core.k8s_cp: {state: from_pod, remote_path: /tmp/new, local_path: "{{ here }}"}

    - name: Fetch a folder into an existing one
      kubernetes.core.k8s_cp: &fetch_folder {state: from_pod, remote_path: /tmp/new/pages, local_path: "{{ here }}/pages"}

    - name: It all arrived
      ansible.builtin.assert:
        that:
          - predicted is changed and first is changed and fetched is changed
          - first.result == 'Content successfully copied into /tmp/new/greeting on remote Pod'
          - lookup('file', here ~ '.txt', rstrip=false) == 'héllo'
          - lookup('file', here ~ '/index.html') == '<h1>Shop</h1>'
          - lookup('file', here ~ '/pages/index.html') == '<h1>Shop</h1>'
          - lookup('file', here ~ '/pages/pages/index.html') == '<h1>Shop</h1>'

    - name: A second run changes nothing
      tags: ["differs:cp-unchanged"]
      block:
        - name: The same content
          kubernetes.core.k8s_cp: *greeting
          register: again
          failed_when: again is failed or again is changed

        - name: The same file, predicted
          kubernetes.core.k8s_cp: *fetch
          check_mode: true
          register: again
          failed_when: again is failed or again is changed

        - name: The same folder
          kubernetes.core.k8s_cp: *fetch_folder
          register: again
          failed_when: again is failed or again is changed

    - name: Write empty content
      tags: ["differs:cp-empty"]
      kubernetes.core.k8s_cp: {content: "", remote_path: /tmp/empty}

    - name: Change content and mode, with a diff
      kubernetes.core.k8s_cp: {content: secret, remote_path: /tmp/new/greeting, mode: "0640"}
      diff: true
      register: shown

    - name: Give a mode as YAML's octal number
      kubernetes.core.k8s_cp: {content: secret, remote_path: /tmp/new/greeting, mode: 0640}
      register: octal

    - name: Use a role
      ansible.builtin.import_role: {name: site}

    - name: Look
      tags: ["differs:cp-role"]
      kubernetes.core.k8s_exec:
        namespace: "{{ ns }}"
        pod: box
        command: sh -c 'stat -c "%a %s" /tmp/empty /tmp/new/greeting; cat /tmp/site/index.html /tmp/site/password'
      register: look

    - name: Refuse bad input
      kubernetes.core.k8s_cp: "{{ item.args }}"
      register: refused
      failed_when: item.says not in refused.msg | default('')
      loop:
        - {args: {local_path: /no/such, remote_path: /tmp}, says: /no/such does not exist in local filesystem}
        - {args: {state: from_pod, local_path: "{{ here }}", remote_path: /no/such}, says: /no/such does not exist in remote pod filesystem}
        - {args: {content: a, remote_path: /tmp}, says: should not be an existing directory}
        - {args: {content: a, remote_path: /tmp/a, container: other}, says: Pod has no container other}
        - {args: {content: a, local_path: /tmp/a, remote_path: /tmp/a}, says: mutually exclusive}

    - name: Refuse a mode that lacks its zero and its quotes
      kubernetes.core.k8s_cp: {content: a, remote_path: /tmp/a, mode: 644}
      register: refused
      failed_when: "'mode must be octal digits' not in refused.msg | default('')"

    - name: Make a sparse file that is too large for any limit
      kubernetes.core.k8s_exec:
        namespace: "{{ ns }}"
        pod: box
        command: truncate -s 1000G /tmp/endless

    - name: Copy within a limit, past one, and with one that is not valid
      kubernetes.core.k8s_cp: "{{ item.args }}"
      register: limited
      failed_when: item.says not in limited.result | default(limited.msg)
      loop:
        - {args: {content: a, remote_path: /tmp/limited, copy_timeout: 600}, says: successfully copied}
        - {args: {state: from_pod, remote_path: /tmp/endless, local_path: "{{ here }}.txt", copy_timeout: 1}, says: within 1s (copy_timeout)}
        - {args: {content: a, remote_path: /tmp/limited, copy_timeout: 0}, says: copy_timeout must be above zero}

    - name: The diff has no content, and the files are right
      ansible.builtin.assert:
        that:
          - "shown.diff.before == {'/tmp/new/greeting': 'file, 6 bytes, mode 0600'}"
          - "shown.diff.after == {'/tmp/new/greeting': 'file, 6 bytes, mode 0640, new content'}"
          - octal is not changed
          - lookup('file', here ~ '.txt') == 'héllo'
          - look.stdout_lines == ['600 0', '640 6', '<h1>Shop</h1>', 'swordfish']

    - name: Remove what was fetched
      ansible.builtin.command: {argv: [rm, -r, "{{ here }}", "{{ here }}.txt"]}
      changed_when: true
