- name: A release is upgraded exactly when its chart, values or output differ
  hosts: localhost
  gather_facts: false
  collections: [kubernetes.core]
  module_defaults:
    group/kubernetes.core.helm: {name: demo, namespace: "{{ ns }}"}
    kubernetes.core.helm:
      chart_ref: "{{ chart }}"
      values_files: ["{{ work }}/one.yml", "{{ work }}/two.yml"]
  vars:
    work: "{{ lookup('env', 'HOME') }}/a folder"
    chart: "{{ work }}/app"
  tags: ["differs:helm-changed"]
  tasks:
    - name: Copy the chart, and write two values files and a post-renderer
      ansible.builtin.shell: |
        mkdir {{ work | quote }} && cd {{ work | quote }} && cp -r {{ playbook_dir | quote }}/files/app .
        echo 'image: {name: one, tag: one}' >one.yml
        echo 'image: {tag: two}' >two.yml
        printf '#!/bin/sh\nsed "s/size=small/size=$(cat "$0.size")/"\n' >render && chmod +x render && echo big >render.size
      changed_when: true

    - name: Install in check mode, then twice, then in check mode
      kubernetes.core.helm:
      check_mode: "{{ item == 'check' }}"
      diff: true
      loop: [check, first, second, check]
      register: installed
    - name: Add values beside the files, in check mode, then twice
      helm: {values: {word: second-dummy-word, image: {tag: three}}}  # noqa: fqcn
      check_mode: "{{ item == 'check' }}"
      diff: true
      loop: [check, first, second]
      register: valued
    - name: Random values, the day and the revision are no change, and diffs hide Secrets
      vars:
        shown: "{{ valued.results[:2] | map(attribute='diff.prepared') | join }}"
      ansible.builtin.assert:
        that:
          - installed.results | map(attribute='changed') | list == [true, true, false, false]
          - installed.results | map(attribute='status.chart') | unique | list == ['app-1.0.0']
          - installed.results | map(attribute='status.release_values.image') | unique | list == [dict(name='one', tag='two')]
          - installed.results[3].status.revision == '1' and installed.results[3].status.status == 'deployed'
          - "'Installing it now' in installed.results[1].stdout and installed.results[1].command is match('helm upgrade -i')"
          - valued.results | map(attribute='changed') | list == [true, true, false]
          - "shown.count('-  image: one:two') == 2 and shown.count('+  image: one:three') == 2"
          - "'word: ' in shown and 'dummy-word' not in shown"

    - name: Keep the last values, twice, then drop them, twice
      kubernetes.core.helm: {reset_values: "{{ item == 'drop' }}", reuse_values: "{{ item == 'keep' }}"}
      loop: [keep, keep, drop, drop]
      register: reused
    - name: Edit the subchart, beside a random line
      ansible.builtin.replace: {path: "{{ chart }}/charts/db/templates/settings.yaml", regexp: "small$", replace: "small-ish"}
    - name: Deploy it, twice
      kubernetes.core.helm:
      loop: [1, 2]
      register: subchart
    - name: Add a comment to the chart, in the same version
      ansible.builtin.lineinfile: {path: "{{ chart }}/templates/all.yaml", line: "# edited"}
    - name: Deploy it, twice
      kubernetes.core.helm:
      loop: [1, 2]
      register: edited
    - name: Add a post-renderer, twice
      kubernetes.core.helm: {post_renderer: "{{ work }}/render"}
      loop: [1, 2]
      register: rendered
    - name: Change what it does
      ansible.builtin.copy: {dest: "{{ work }}/render.size", content: huge, mode: "0644"}
    - name: Deploy with it, then without it, twice each
      kubernetes.core.helm: {post_renderer: "{{ work ~ '/render' if item else omit }}"}
      loop: [true, true, false, false]
      register: rerendered
    - name: Each was one upgrade
      ansible.builtin.assert:
        that:
          - reused.results | map(attribute='changed') | list == [true, false, true, false]
          - reused.results[1].status.release_values.word == 'second-dummy-word' and reused.results[3].status.release_values.word is undefined
          - (subchart.results + edited.results + rendered.results + rerendered.results) | map(attribute='changed') | list == [true, false] * 5

    - name: Remove it but keep its history, in check mode, then twice
      kubernetes.core.helm: {state: absent, purge: false}
      check_mode: "{{ item == 'check' }}"
      loop: [check, first, second]
      register: kept
    - name: Install it again, twice
      kubernetes.core.helm: {replace: true}
      loop: [1, 2]
      register: replaced
    - name: Remove it for good, twice
      kubernetes.core.helm: {state: absent, wait: true}
      diff: true
      loop: [1, 2]
      register: removed
    - name: Removal is as exact
      ansible.builtin.assert:
        that:
          - kept.results | map(attribute='changed') | list == [true, true, false]
          - kept.results[1].status.status == 'uninstalled'
          - (replaced.results + removed.results) | map(attribute='changed') | list == [true, false] * 2
          - removed.results[0].status is none and 'dummy-word' not in removed.results[0].diff.prepared

    - name: Give bad input
      kubernetes.core.helm:
        name: "{{ item.name | default('demo') }}"
        chart_ref: "{{ item.chart | default(chart) }}"
        timeout: "{{ item.timeout | default(omit) }}"
        binary_path: "{{ item.binary | default(omit) }}"
        values: "{{ item.given | default({}) }}"
      loop:
        - {chart: /no/such/chart, says: "Error: path \"/no/such/chart\" not found"}
        - {timeout: "60", says: duration with its unit}
        - {binary: /no/such/helm, says: No such file or directory}
        - {name: Not_A_Name, says: invalid}
        - {given: {image: text}, says: can't evaluate field name}
      register: bad
      failed_when: item.says not in bad.msg or bad is changed
