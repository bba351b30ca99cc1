- name: Pull signed charts from a repository with a login
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Pull, one case after another
      kubernetes.core.helm_pull:
        chart_ref: "{{ item.chart | default('web') }}"
        chart_version: "{{ item.version | default('1.0.0') }}"
        repo_url: "{{ url }}/"
        repo_username: "{{ user }}"
        repo_password: "{{ item.secret | default(secret) }}"
        destination: "{{ into }}"
        provenance: "{{ item.provenance | default(false) }}"
        untar_chart: "{{ item.untar | default(false) }}"
        force: "{{ item.force | default(false) }}"
        verify_chart: "{{ item.verify | default(false) }}"
        verify_chart_keyring: "{{ keyring if 'verify' in item else omit }}"
      loop:
        - {secret: wrong-password, want: 401 Unauthorized}
        - {want: changed}
        - {want: ok}
        - {provenance: true, want: changed}
        - {verify: true, want: ok}
        - {chart: tampered, verify: true, want: sha256 sum does not match}
        - {untar: true, verify: true, want: changed}
        - {untar: true, want: ok}
        - {untar: true, force: true, want: changed}
        - {untar: true, version: "", want: already exists}
        - {untar: true, version: 2.0.0, want: changed}
        - {chart: --help, want: 'chart "--help" version "1.0.0" not found'}
      register: pulled
      failed_when: item.want not in (pulled.stderr if pulled.rc else ['changed' if pulled.changed else 'ok'])

    - name: Check what is left
      ansible.builtin.assert:
        that:
          - "'--password ***' in pulled.results[1].command"
          - "'Chart Hash Verified' in pulled.results[4].stdout"
          - query('pipe', 'LC_ALL=C ls -A ' ~ into | quote)[0].split() == ['web', 'web-1.0.0.tgz', 'web-1.0.0.tgz.prov']
          - (lookup('file', into ~ '/web/Chart.yaml') | from_yaml).version == '2.0.0'
