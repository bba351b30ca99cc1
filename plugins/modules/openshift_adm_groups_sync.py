"""The documentation and options of the openshift_adm_groups_sync module."""

DOCUMENTATION = r"""
module: openshift_adm_groups_sync
short_description: Sync or prune OpenShift's groups from an LDAP server
description:
  - Does the work of C(oc adm groups sync) and C(oc adm prune groups), and can take turns with them on the same groups.
  - The directory is read and every group is checked before the first write, so a failed search changes nothing.
  - A group that was made by hand, or synced from another host, port or entry, is never changed or deleted.
  - A group whose members are already right is not written, so C(openshift.io/ldap.sync-time) tells its last change.
  - O(request_timeout) also limits the LDAP login and each page of a search, unless the query's C(timeout) is longer.
author: The kubeplay maintainers
notes:
  - As with C(oc), pruning deletes synced groups outside C(groupsQuery). With two configs for one server, give each
    its O(allow_groups).
  - Referrals are not followed. A member list that comes in ranges is rejected, and so is a C(bindPassword) with
    C(keyFile) or a vaulted C(file), for which there is the C(file) lookup.
attributes:
  check_mode:
    support: full
  diff_mode:
    support: full
extends_documentation_fragment:
  - kubeplay.core.attributes
  - kubeplay.core.cluster
options:
  sync_config:
    description:
      - An C(LDAPSyncConfig) as C(oc) reads it, with one of C(rfc2307), C(activeDirectory) and
        C(augmentedActiveDirectory). A setting that has no effect gives a warning, or with O(strict) a failure.
      - An C(ldap://) URL uses StartTLS, and the certificate is checked against the file C(ca) or the system's
        authorities. C(insecure) turns encryption off, and is rejected with C(ldaps://).
      - C(bindPassword) is text, or a mapping with one of C(value), C(env) and C(file). A file's last line end is
        dropped. Relative paths start in the playbook's directory.
    type: dict
    required: true
    aliases: [config, src]
  state:
    description:
      - V(present) creates groups and sets their members.
      - V(absent) deletes the synced groups whose entry is gone or lies outside C(groupsQuery) and, with either
        Active Directory schema, those that no user names. Bindings to a deleted group stay.
    type: str
    default: present
    choices: [absent, present]
  type:
    description:
      - V(ldap) syncs the directory's groups, and V(openshift) only those that were synced from it before.
      - Pruning always starts from the cluster's groups.
    type: str
    default: ldap
    choices: [ldap, openshift]
  allow_groups:
    description:
      - Work only on these groups. A sync with O(type=ldap) takes LDAP UIDs, and the others take names too.
      - Syncing nested groups from Active Directory needs this list, or O(type=openshift).
    type: list
    elements: str
    default: []
  deny_groups:
    description: Leave out the groups with these LDAP UIDs or names, even if O(allow_groups) has them.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Sync every group
  kubeplay.core.openshift_adm_groups_sync:
    sync_config:
      url: ldaps://ldap.example.com
      ca: files/ldap-ca.pem
      bindDN: cn=reader,dc=example,dc=com
      bindPassword: {env: LDAP_PASSWORD}
      rfc2307:
        groupsQuery: {baseDN: "ou=groups,dc=example,dc=com", filter: (objectClass=groupOfNames), pageSize: 500}
        groupUIDAttribute: dn
        groupNameAttributes: [cn]
        groupMembershipAttributes: [member]
        usersQuery: {baseDN: "ou=people,dc=example,dc=com"}
        userUIDAttribute: dn
        userNameAttributes: [mail]

- name: Delete the groups that the directory no longer has, but one
  kubeplay.core.openshift_adm_groups_sync:
    sync_config: "{{ lookup('file', 'ldap-sync.yml') | from_yaml }}"
    state: absent
    deny_groups: [on-call]
"""

RETURN = r"""
groups:
  description:
    - After a sync, every chosen group, changed or not.
    - After pruning, a C(Status) for each deleted group, with its name in C(details). In check mode, the group itself.
    - If a write fails, those that came before it.
  returned: success, or a failed write
  type: list
  elements: dict
  sample:
    - apiVersion: user.openshift.io/v1
      kind: Group
      metadata:
        name: developers
        labels: {openshift.io/ldap.host: ldap.example.com}
        annotations:
          openshift.io/ldap.sync-time: "2025-01-31T12:00:00Z"
          openshift.io/ldap.uid: cn=developers,ou=groups,dc=example,dc=com
          openshift.io/ldap.url: ldap.example.com:636
      users: [ann@example.com]
changes:
  description: The Groups that changed, as for M(kubeplay.core.k8s).
  returned: always
  type: list
  elements: dict
  sample:
    - {cluster: prod, server: "https://prod.example.com",
       action: update, apiVersion: user.openshift.io/v1, kind: Group, namespace: "", name: admins}
"""
