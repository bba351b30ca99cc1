- name: Use the built-in Helm from plugins and kustomize
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Apply a kustomization with a chart, without the option and with it
      kubeplay.core.k8s: {src: "{{ kustomization }}", namespace: default, enable_helm: "{{ item }}"}
      check_mode: true
      loop: [false, true]
      register: inflated
      failed_when: "(inflated.result.data.greeting != 'inflated') if item else ('set enable_helm: true' not in inflated.msg)"

    - name: Write a plugin in a git repository, and one whose hook fails
      ansible.builtin.shell:
        chdir: "{{ work }}"
        cmd: |
          set -e
          mkdir caller broken
          printf 'name: broken\nversion: 1.0.0\ncommand: echo\nhooks: {install: "exit 3"}\n' > broken/plugin.yaml
          cd caller
          printf '#!/bin/sh\n"$HELM_BIN" version --short\nexit 7\n' > run
          chmod +x run
          printf 'name: caller\nversion: 1.0.0\ncommand: $HELM_PLUGIN_DIR/run\nhooks: {install: "$HELM_BIN env HELM_PLUGINS"}\n' > plugin.yaml
          git init -q
          git add .
          git -c user.name=test -c user.email=test@example.com commit -qm One
          git clone -q "$PWD" ../clone/caller
          sed -i.old s/1.0.0/1.1.0/ plugin.yaml
          git -c user.name=test -c user.email=test@example.com commit -qam Two

    - name: Change plugins, one case after another
      kubernetes.core.helm_plugin:
        plugin_path: "{{ item.path | default(omit) }}"
        plugin_name: "{{ item.name | default(omit) }}"
        state: "{{ item.state | default(omit) }}"
        keyring: "{{ item.keyring | default(omit) }}"
        verify: "{{ item.verify | default(omit) }}"
      loop:
        - {path: "{{ work }}/clone/caller", want: /helm/plugins}
        - {name: caller, state: latest, want: Plugin updated successfully}
        - {name: none, state: latest, want: Plugin not found}
        - {path: "{{ work }}/broken", want: Failure when executing Helm command.}
        - {path: "{{ archive }}", keyring: "{{ strangers }}", want: plugin verification failed}
        - {path: "{{ archive }}", keyring: "{{ keyring }}", want: Plugin Hash Verified}
        - {path: "{{ archive }}", want: Plugin already exists}
        - {name: signed, state: absent, want: Plugin uninstalled successfully}
        - {path: "{{ archive }}", verify: false, want: Plugin installed successfully}
      register: changed
      failed_when: item.want not in changed.msg ~ changed.stdout ~ changed.stderr

    - name: List the plugins
      kubernetes.core.helm_plugin_info:
        context: unused
      register: listed

    - name: Run the plugin
      ansible.builtin.command:
        argv: "{{ item }}"
      loop:
        - ["{{ kubeplay }}", helm, caller]
        - ["{{ link }}", caller]
      register: called
      failed_when: called.rc != 7 or called.stdout is not match('v4[.][0-9]+[.][0-9]+$')

    - name: Render values that YAML and --set could mangle
      kubernetes.core.helm_template:
        chart_ref: "{{ playbook_dir }}/../playbooks/helm/files/rendered"
        release_values: {text: " a\n---\nb", list: [1, {keep: true}]}
        set_values:
          - value: 'a\.b\,c.list[1][0]=9007199254740993,list[1].n=2,name=it''s'
        show_only: [templates/settings.yaml]
      register: rendered

    - name: Check the results
      ansible.builtin.assert:
        that:
          - listed is not changed
          - "listed.plugin_list | items2dict('name', 'version') == {'caller': '1.1.0', 'signed': '1.0.0'}"
          - (lookup('kubernetes.core.kustomize', dir=kustomization, enable_helm=true) | from_yaml).data.greeting == 'inflated'
          - (rendered.stdout.split('values:')[1] | from_json) == values
          - "'9007199254740993' not in rendered.command"
      vars:
        values:
          text: " a\n---\nb"
          list: [1, {keep: true, "n": 2}]
          a.b,c: {list: [null, [9007199254740993]]}
          name: it's
