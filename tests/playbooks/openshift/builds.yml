# needs: openshift
- name: Builds are started, awaited, cancelled and restarted
  hosts: localhost
  gather_facts: false
  vars:
    config: {apiVersion: build.openshift.io/v1, kind: BuildConfig, spec: "{{ from_source }}"}
    source: {git: {uri: "https://git.test/shop.git"}}
    from_source: {source: "{{ source }}", strategy: {type: Source, sourceStrategy: {from: {kind: DockerImage, name: "registry.test/base:1"}}}}
  tasks:
    - name: Make configs whose builds stay new, succeed and fail
      community.okd.k8s:
        namespace: "{{ ns }}"
        definition:
          - {apiVersion: v1, kind: ServiceAccount, metadata: {name: builder}}
          - "{{ config | combine({'metadata': {'name': 'web'}, 'spec': {'source': source, 'strategy': {'type': 'Docker', 'dockerStrategy': {}}}}) }}"
          - "{{ config | combine({'metadata': {'name': 'web-2'}}) }}"
          - "{{ config | combine({'metadata': {'name': 'good', 'annotations': {'stand-in/outcome': 'Complete'}}}) }}"
          - "{{ config | combine({'metadata': {'name': 'bad', 'annotations': {'stand-in/outcome': 'Failed'}}}) }}"
    - name: Start with every override of a Docker build
      community.okd.openshift_build:
        namespace: "{{ ns }}"
        build_config_name: web
        commit: 4f2a9c1
        no_cache: true
        env_vars: [{name: A, value: "$(x) 'y'"}]
        build_args: [{name: B, value: "2"}]
      register: started
      tags: ["differs:build-args"]
    - name: Preview a restart
      community.okd.openshift_build: {namespace: "{{ ns }}", build_config_name: web, state: restarted, wait: true}
      check_mode: true
      diff: true
      register: previewed
      tags: ["differs:build-check"]
    - name: Copy it
      community.okd.openshift_build: {namespace: "{{ ns }}", build_name: web-1}
      register: copied
      tags: ["differs:build-args"]
    - name: Wait for a success
      community.okd.openshift_build: {namespace: "{{ ns }}", build_config_name: good, incremental: true, wait: true, wait_sleep: 1}
      register: good
    - name: Wait for a failure, and for a build that never ends
      community.okd.openshift_build: {namespace: "{{ ns }}", build_config_name: "{{ item.0 }}", wait: true, wait_timeout: "{{ item.1 }}", wait_sleep: 1}
      loop: [[bad, 60], [web-2, 0]]
      register: waited
      ignore_errors: true
      tags: ["differs:build-failed"]
    - name: Cancel the running ones, of which there are none
      community.okd.openshift_build: {namespace: "{{ ns }}", build_config_name: web, state: cancelled, build_phases: [Running]}
      register: no_phase
    - name: Cancel one twice, one that has ended, and one that is missing
      community.okd.openshift_build: {namespace: "{{ ns }}", build_name: "{{ item }}", state: cancelled, wait: true, wait_sleep: 1}
      loop: [web-1, web-1, good-1, missing]
      register: cancelled
      tags: ["differs:build-args"]
    - name: Restart the config
      community.okd.openshift_build: {namespace: "{{ ns }}", build_config_name: web, state: restarted}
      register: restarted
    - name: Give bad input
      community.okd.openshift_build: {namespace: "{{ ns }}", build_config_name: "{{ item }}"}
      loop: [missing, "", ../builds/web-1]
      register: refused
      ignore_errors: true
      tags: ["differs:messages"]
    - name: Read the builds
      kubernetes.core.k8s_info: {namespace: "{{ ns }}", api_version: build.openshift.io/v1, kind: Build}
      register: left
      tags: ["differs:build-args"]
    - name: Each task did its part and no more
      vars:
        spec: "{{ started.builds[0].spec }}"
      ansible.builtin.assert:
        that:
          - started is changed and spec.revision.git.commit == '4f2a9c1' and spec.strategy.dockerStrategy.noCache
          - spec.strategy.dockerStrategy.env[0].value == "$(x) 'y'" and spec.strategy.dockerStrategy.buildArgs[0].value == '2'
          - previewed is changed and previewed.diff | map(attribute='after') | list == [dict(cancelled=true), dict(from='BuildConfig web')]
          - previewed.changes | map(attribute='name') | list == ['web-1', 'web-'] and previewed.unknown | length == 1
          - restarted.changes[-1].action == 'create' and restarted.changes[-1].name == 'web-3'
          - copied.builds[0].metadata.name == 'web-2' and copied.builds[0].spec == spec
          - good.builds[0].status.phase == 'Complete' and good.builds[0].spec.strategy.sourceStrategy.incremental
          - waited.results | select('failed') | select('changed') | list | length == 2
          - "waited.results[0].msg is match('Unexpected status for Build .*bad-1: Failed: FetchSourceFailed')"
          - waited.results[1].msg is search('has not complete after 0 .* it is New')
          - no_phase is not changed and cancelled.results | map(attribute='changed') | list == [true, false, false, false]
          - cancelled.results[0].builds[0].status.phase == 'Cancelled'
          - restarted.builds | map(attribute='metadata.name') | list == ['web-3']
          - refused.results | select('failed') | reject('changed') | list | length == 3
          - refused.results[0].msg is match('Failed to instantiate BuildConfig') and 'empty' in refused.results[1].msg
          - left.resources | map(attribute='metadata.name') | list == ['bad-1', 'good-1', 'web-1', 'web-2', 'web-2-1', 'web-3']
          - left.resources | selectattr('status.cancelled', 'defined') | map(attribute='metadata.name') | list == ['web-1', 'web-2']
