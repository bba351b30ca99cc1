- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.k8s: {namespace: "{{ ns }}", template: pod.yml.j2, wait: true}
      vars:
        pods:
          box:
            volumes: [{name: tools, emptyDir: {}}]
            initContainers:
              - name: prepare
                image: registry.test/python:1
                volumeMounts: [{name: tools, mountPath: /tools}]
                command:
                  - sh
                  - -ec
                  - |
                    cp /bin/busybox /tools/su
                    chmod 4755 /tools/su
                    echo "root:$(mkpasswd -m sha512 open-sesame):0:0::/root:/bin/sh" > /tools/passwd
                    echo app:x:1000:0::/tmp:/bin/sh >> /tools/passwd
                    cat > /tools/sudo <<'END'
                    #!/bin/sh
                    # Stands in for sudo -H -S -p PROMPT -u USER COMMAND, and asks only if the user is root.
                    if [ "$6" = root ]; then printf %s "$4" >&2; read -r answer; [ "$answer" = open-sesame ] || exit 1; fi
                    shift 6
                    exec "$@"
                    END
                    chmod 755 /tools/sudo
            containers:
              - name: master
                image: registry.test/python:1
                securityContext: {runAsUser: 1000}
                volumeMounts: [{name: tools, mountPath: /tools}, {name: tools, mountPath: /etc/passwd, subPath: passwd}]

- hosts: all
  gather_facts: false
  tasks:
    - ansible.builtin.command: id -u
      become: true
      register: result
      ignore_errors: true
    - ansible.builtin.assert:
        that: (result.msg if result is failed else result.stdout) is search(want | string)
        quiet: true
