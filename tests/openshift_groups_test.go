//go:build integration && !nopods

package tests

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testenv"
)

var groupResource = schema.GroupVersionResource{Group: "user.openshift.io", Version: "v1", Resource: "groups"}

var ldapSchemas = map[string]string{
	"rfc2307": `
  groupsQuery: {baseDN: "ou=groups,dc=test", derefAliases: never, filter: (objectClass=groupOfNames), pageSize: 2}
  groupUIDAttribute: dn
  groupNameAttributes: [cn]
  groupMembershipAttributes: [member]
  usersQuery: {baseDN: "ou=users,dc=test", derefAliases: never}
  userUIDAttribute: dn
  userNameAttributes: [mail, cn]`,
	"activeDirectory": `
  usersQuery: {baseDN: "ou=users,dc=test", derefAliases: never, filter: (objectClass=person), pageSize: 2}
  userNameAttributes: [mail, cn]
  groupMembershipAttributes: [ou]`,
	"augmentedActiveDirectory": `
  groupsQuery: {baseDN: "ou=groups,dc=test", derefAliases: never}
  groupUIDAttribute: dn
  groupNameAttributes: [cn]
  usersQuery: {baseDN: "ou=users,dc=test", derefAliases: never, filter: (objectClass=person), pageSize: 2}
  userNameAttributes: [mail, cn]
  groupMembershipAttributes: [seeAlso]`,
}

// groupsOf describes the groups whose names have the prefix, but for the time of their sync.
func groupsOf(groups []unstructured.Unstructured, prefix string) map[string]string {
	described := map[string]string{}
	for _, group := range groups {
		if annotations := group.GetAnnotations(); strings.HasPrefix(group.GetName(), prefix) {
			delete(annotations, "openshift.io/ldap.sync-time")
			described[group.GetName()] = fmt.Sprint(group.GetLabels(), annotations, group.Object["users"])
		}
	}
	return described
}

func liveGroups(t *testing.T, prefix string) map[string]string {
	t.Helper()
	list, err := openShift(t).Cluster.Resource(groupResource).List(suite, metav1.ListOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return groupsOf(list.Items, prefix)
}

// startLDAPWithGroups is startLDAP, and deletes what the test has synced from it.
func startLDAPWithGroups(t *testing.T) ldapServer {
	t.Helper()
	server := startLDAP(t)
	t.Cleanup(func() {
		for name := range liveGroups(t, server.Prefix) {
			if err := openShift(t).Cluster.Resource(groupResource).Delete(suite, name, metav1.DeleteOptions{}); err != nil {
				t.Error(err)
			}
		}
	})
	return server
}

func TestGroupSyncAndPruningAgreeWithOC(t *testing.T) {
	t.Parallel()
	env := map[string]string{"KUBECONFIG": openShift(t).Kubeconfig}
	oc := func(args ...string) string {
		return play{Command: append([]string{filepath.Join(testenv.Bin("oc"), "oc"), "adm"}, args...), Env: env}.pass(t)
	}
	servers := map[string]ldapServer{}
	files := map[string]string{}
	for name, section := range ldapSchemas {
		s := startLDAPWithGroups(t)
		servers[name] = s
		files[name] = tempFile(t, "sync.yml", fmt.Sprintf(
			"kind: LDAPSyncConfig\napiVersion: v1\nurl: %s\nca: %s\nbindDN: cn=reader,dc=test\nbindPassword: %s\n%s:%s\n",
			s.serve(t, "ldap", ""), s.CA, ldapPassword, name, section))
	}
	run := func(state string) {
		play{Env: env, Vars: map[string]any{"files": files, "state": state}, Text: `
- hosts: localhost
  gather_facts: false
  tasks:
    - community.okd.openshift_adm_groups_sync:
        config: "{{ lookup('file', item) | from_yaml }}"
        state: "{{ state }}"
      loop: "{{ files.values() | list }}"
      register: run
      failed_when: run is not changed
`}.pass(t)
	}

	run("present")
	wanted := map[string]map[string]string{}
	for name, s := range servers {
		var list unstructured.UnstructuredList
		// oc starts from the groups as they are, so it would also refuse marks that it does not take for its own.
		output, err := yaml.YAMLToJSON([]byte(oc("groups", "sync", "--sync-config", files[name])))
		if err == nil {
			err = json.Unmarshal(output, &list)
		}
		if err != nil {
			t.Fatal(err)
		}
		wanted[name] = groupsOf(list.Items, s.Prefix)
		if diff := cmp.Diff(wanted[name], liveGroups(t, s.Prefix)); diff != "" || len(wanted[name]) != 3 {
			t.Errorf("%s: of %d groups, oc (-) and the module (+) differ in:\n%s", name, len(wanted[name]), diff)
		}

		// admins loses its only member, and ops its entry.
		s.remove(t, "cn=ann,ou=users", "cn="+s.Prefix+"-ops,ou=groups")
		orphans := strings.Fields(oc("prune", "groups", "--sync-config", files[name]))
		for _, orphan := range orphans {
			delete(wanted[name], strings.TrimPrefix(orphan, "group/"))
		}
		if left := len(wanted[name]); left == 0 || left == 3 {
			t.Errorf("%s: oc would prune %v", name, orphans)
		}
	}
	run("absent")
	for name, s := range servers {
		if diff := cmp.Diff(wanted[name], liveGroups(t, s.Prefix)); diff != "" {
			t.Errorf("%s: after pruning, oc (-) and the module (+) differ in:\n%s", name, diff)
		}
	}
}

func TestGroupSync(t *testing.T) {
	t.Parallel()
	s := startLDAPWithGroups(t)
	// Through this front a group is made by hand just before the module creates it.
	racing := testcluster.Front(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodPost {
			group := &unstructured.Unstructured{Object: map[string]any{
				"apiVersion": "user.openshift.io/v1", "kind": "Group", "metadata": map[string]any{"name": s.Prefix + "-raced"}, "users": []any{"eve"},
			}}
			if _, err := openShift(t).Cluster.Resource(groupResource).Create(r.Context(), group, metav1.CreateOptions{}); err != nil {
				t.Error(err)
			}
		}
		server.ServeHTTP(w, r)
	})
	output := play{
		File: "testdata/ldap/sync.yml",
		Args: []string{"-vvv"},
		Env:  map[string]string{"KUBECONFIG": openShift(t).Kubeconfig, "LDAP_PASSWORD": ldapPassword},
		Vars: map[string]any{
			"p": s.Prefix, "ca": s.CA, "racing": racing, "password_file": tempFile(t, "password", ldapPassword+"\n"),
			"url": s.serve(t, "ldap", ""), "tls_url": s.serve(t, "ldaps", ""), "stalling_url": s.serve(t, "ldap", s.Prefix+"-ops"),
		},
	}.pass(t)
	wantNoText(t, output, ldapPassword)
	wantText(t, output, `has an unknown field "rfc2307.usersQuery.fliter"`, "--- before: Group "+s.Prefix+"-devs")
	wantText(t, liveGroups(t, s.Prefix)[s.Prefix+"-raced"], "map[] map[] [eve]")
}
