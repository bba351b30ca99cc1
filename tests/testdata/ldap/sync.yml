# Each step gives what it changes in the config and the options, and expects either a failure or groups.
- hosts: localhost
  gather_facts: false
  vars:
    login: {url: "{{ url }}", insecure: true, bindDN: "cn=reader,dc=test", bindPassword: "{{ lookup('env', 'LDAP_PASSWORD') }}"}
    rfc2307:
      groupsQuery: {baseDN: "ou=groups,dc=test", filter: (objectClass=groupOfNames), pageSize: "2"}
      groupUIDAttribute: dn
      groupNameAttributes: [cn]
      groupMembershipAttributes: [member]
      usersQuery: {baseDN: "OU=Users, dc=test"}
      userUIDAttribute: dn
      userNameAttributes: [CN]
    admins: cn={{ p }}-admins,ou=groups,dc=test
    devs: cn={{ p }}-devs,ou=groups,dc=test
    ops: cn={{ p }}-ops,ou=groups,dc=test
    untidy: {baseDN: "ou=untidy,dc=test"}
    posix:
      groupsQuery: {baseDN: "ou=untidy,dc=test", filter: objectClass=posixGroup}
      groupMembershipAttributes: [memberUid]
      userUIDAttribute: uid
      tolerateMemberNotFoundErrors: true
    nested:
      rfc2307: null
      augmentedActiveDirectory:
        groupsQuery: {baseDN: "ou=groups,dc=test"}
        groupUIDAttribute: dn
        groupNameAttributes: [cn]
        usersQuery: {baseDN: "ou=users,dc=test"}
        userNameAttributes: [cn]
        groupMembershipAttributes: ["seeAlso:distinguishedNameMatch:"]
    all: {admins: [ann], devs: [bob, ann], ops: [zoe]}
    steps:
      - {name: check mode, check: true, changed: true, groups: "{{ all }}"}
      - {name: which made nothing, options: {type: openshift}, groups: {}}
      - name: deny wins, by UID in any case or by name
        options: {allow_groups: ["{{ admins }}", "{{ devs }}", "{{ ops }}"], deny_groups: ["{{ ops | upper }}", "{{ p }}-admins"]}
        changed: true
        groups: {devs: [bob, ann]}
      - name: a group that another entry owns stops all writes
        config: {groupUIDNameMapping: "{{ {ops: p ~ '-devs'} }}"}
        options: {deny_groups: ["{{ devs }}"]}
        fails: "-devs: openshift.io/ldap.uid annotation did not match LDAP UID"
      - name: so does one of another server
        config: {url: "{{ tls_url }}", insecure: false, ca: "{{ ca }}"}
        fails: ldap.url annotation did not match
      - name: only what was synced, with new members
        rfc2307: {userNameAttributes: [mail]}
        options: {type: openshift}
        changed: true
        groups: {devs: [bob@example.com, ann@example.com]}
      - name: StartTLS, and a password from a file
        config: {insecure: false, ca: "{{ ca }}", bindPassword: {file: "{{ password_file }}"}}
        changed: true
        groups: "{{ all }}"
      - name: a second run, with a password from a variable
        config: {bindPassword: {env: LDAP_PASSWORD}}
        rfc2307: {usersQuery: {fliter: x}}
        groups: "{{ all }}"
      - name: a matching rule, and members in another order
        config: "{{ nested }}"
        options: {type: openshift, allow_groups: ["{{ p }}-devs"]}
        groups: {devs: [bob, ann]}
      - name: ldaps, and a mapped name
        config: {url: "{{ tls_url }}", insecure: false, ca: "{{ ca }}", groupUIDNameMapping: "{{ {ops: p ~ '-other'} }}"}
        options: {allow_groups: ["{{ ops }}"]}
        changed: true
        groups: {other: [zoe]}
      - name: a group that is made meanwhile
        config: {groupUIDNameMapping: "{{ {ops: p ~ '-raced'} }}"}
        options: {host: "{{ racing }}", api_key: unused}
        fails: "-raced: openshift.io/ldap.host label did not match"
      - name: a group that nobody owns
        options: {state: absent, allow_groups: ["{{ p }}-raced"]}
        fails: "-raced: openshift.io/ldap.host label did not match"
      - name: a write that is refused midway
        config: {groupUIDNameMapping: "{{ {admins: p ~ '-first', ops: 'no/name'} }}"}
        changed: true
        fails: "Already synced: Group {{ p }}-first"

      - {name: a missing member, rfc2307: {groupsQuery: "{{ untidy }}"}, fails: "Entry not found for base='cn=gone,"}
      - name: a member out of scope
        rfc2307: {groupsQuery: "{{ untidy }}", tolerateMemberNotFoundErrors: true}
        fails: tolerateMemberOutOfScopeErrors
      - name: both tolerated
        rfc2307: {groupsQuery: "{{ untidy }}", tolerateMemberNotFoundErrors: true, tolerateMemberOutOfScopeErrors: true}
        changed: true
        groups: {stale: [ann]}
      - name: values are no patterns
        rfc2307: "{{ posix }}"
        options: {allow_groups: ["cn={{ p }}-posix,ou=untidy,dc=test", "cn={{ p }}-empty,ou=untidy,dc=test"]}
        changed: true
        groups: {posix: [zoe, bob], empty: []}
      - name: a part of the members
        rfc2307: "{{ posix }}"
        options: {allow_groups: ["cn={{ p }}-large,ou=untidy,dc=test"]}
        fails: sent only a part of memberUid
      - name: a misspelt base is not tolerated
        rfc2307: {usersQuery: {baseDN: "ou=typo,dc=test"}, tolerateMemberOutOfScopeErrors: true}
        fails: The baseDN 'ou=typo,dc=test' does not exist
      - {name: no paging, rfc2307: {groupsQuery: {pageSize: 0}}, fails: Set the query's pageSize}
      - {name: one name for two, rfc2307: {groupNameAttributes: [objectClass]}, fails: would get this name}
      - {name: an unknown name, options: {type: openshift, allow_groups: [none]}, fails: "groups were not found: none"}
      - {name: an untrusted certificate, config: {insecure: false}, fails: StartTLS failed}
      - {name: the same for ldaps, config: {url: "{{ tls_url }}", insecure: false}, fails: unknown authority}
      - {name: strict, rfc2307: {usersQuery: {filter: (cn=a*)}}, options: {strict: true}, fails: filter has no effect}

      - name: a wrong password prunes nothing
        config: {bindPassword: wrong-password}
        options: {state: absent}
        fails: Cannot bind to the LDAP server
      - {name: nor a login that sees nothing, config: {bindDN: "", bindPassword: ""}, options: {state: absent}, fails: dc=test}
      - {name: nor a misspelt base, rfc2307: {groupsQuery: {baseDN: "ou=typo,dc=test"}}, options: {state: absent}, fails: does not exist}
      - name: a group of a server that will stall
        config: {url: "{{ stalling_url }}", groupUIDNameMapping: "{{ {admins: p ~ '-slow1', ops: p ~ '-slow2'} }}"}
        options: {deny_groups: ["{{ devs }}"]}
        changed: true
        groups: {slow1: [ann], slow2: [zoe]}
      - name: nor a search that is never answered, after one that found an orphan
        config: {url: "{{ stalling_url }}"}
        rfc2307: {groupsQuery: {baseDN: "{{ ops }}"}}
        options: {state: absent, request_timeout: 5}
        fails: no response within 5s
      - {name: pruning in check mode, check: true, options: {state: absent}, changed: true, groups: {empty: [], posix: [zoe, bob], stale: [ann]}}
      - name: pruning
        options: &some {state: absent, allow_groups: ["{{ p }}-stale", "{{ p }}-posix", "{{ devs }}"], deny_groups: ["{{ p }}-posix"]}
        changed: true
        groups: {stale: Success}
      - {name: pruning again, options: *some, groups: {}}
  tasks:
    - name: Take the steps
      community.okd.openshift_adm_groups_sync:
        config: "{{ login | combine({'rfc2307': rfc2307}, {'rfc2307': item.rfc2307 | default({})}, item.config | default({}), recursive=true) }}"
        state: "{{ item.options.state | default(omit) }}"
        type: "{{ item.options.type | default(omit) }}"
        allow_groups: "{{ item.options.allow_groups | default(omit) }}"
        deny_groups: "{{ item.options.deny_groups | default(omit) }}"
        host: "{{ item.options.host | default(omit) }}"
        api_key: "{{ item.options.api_key | default(omit) }}"
        strict: "{{ item.options.strict | default(omit) }}"
        request_timeout: "{{ item.options.request_timeout | default(omit) }}"
      check_mode: "{{ item.check | default(false) }}"
      diff: true
      loop: "{{ steps }}"
      loop_control: {label: "{{ item.name }}"}
      ignore_errors: true
      register: taken

    - name: Each did what it should
      ansible.builtin.assert:
        that:
          - step.changed == step.item.changed | default(false)
          - step.item.fails in step.msg if 'fails' in step.item else step is not failed and found == step.item.groups
        quiet: true
      vars:
        step: "{{ taken.results[item] }}"
        names: "{{ step.groups | map(attribute='details.name' if deleted else 'metadata.name') | map('replace', p ~ '-', '') }}"
        deleted: "{{ step.groups | selectattr('kind', 'eq', 'Status') | length > 0 }}"
        found: "{{ dict(names | zip(step.groups | map(attribute='status' if deleted else 'users'))) }}"
      loop: "{{ range(taken.results | length) | list }}"

    - name: Read what is left
      kubernetes.core.k8s_info: {api_version: user.openshift.io/v1, kind: Group}
      register: left

    - name: Only one group was deleted
      ansible.builtin.assert:
        that: >-
          left.resources | map(attribute='metadata.name') | select('match', p) | map('replace', p ~ '-', '') | list
          == ['admins', 'devs', 'empty', 'first', 'ops', 'other', 'posix', 'raced', 'slow1', 'slow2']
