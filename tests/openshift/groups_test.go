//go:build integration && !nopods

package openshift

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testenv"
	"kubeplay/tests/rig/testserver"
)

var groupResource = schema.GroupVersionResource{Group: "user.openshift.io", Version: "v1", Resource: "groups"}

// describeGroups returns the labels, annotations and users of each group whose name has the prefix. It leaves out the sync time.
func describeGroups(groups []unstructured.Unstructured, prefix string) map[string]string {
	described := map[string]string{}
	for _, group := range groups {
		if strings.HasPrefix(group.GetName(), prefix) {
			annotations := group.GetAnnotations()
			delete(annotations, "openshift.io/ldap.sync-time")
			described[group.GetName()] = fmt.Sprint(group.GetLabels(), annotations, group.Object["users"])
		}
	}
	return described
}

// liveGroups describes the cluster's groups whose names have the prefix.
func liveGroups(t *testing.T, prefix string) map[string]string {
	t.Helper()
	list, err := e2e.OpenShift(t).Cluster.Resource(groupResource).List(e2e.Context(), metav1.ListOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return describeGroups(list.Items, prefix)
}

// startLDAPWithGroups starts an LDAP server, and deletes the groups that were synced from it when the test ends.
func startLDAPWithGroups(t *testing.T) testserver.LDAP {
	t.Helper()
	server := testserver.StartLDAP(t)
	t.Cleanup(func() {
		for name := range liveGroups(t, server.Prefix) {
			if err := e2e.OpenShift(t).Cluster.Resource(groupResource).Delete(e2e.Context(), name, metav1.DeleteOptions{}); err != nil {
				t.Error(err)
			}
		}
	})
	return server
}

func TestGroupSyncAndPruningAgreeWithOc(t *testing.T) {
	t.Parallel()
	env := map[string]string{"KUBECONFIG": e2e.OpenShift(t).Kubeconfig}
	oc := func(args ...string) string {
		return e2e.Play{Command: append([]string{testenv.Executable("oc", "oc"), "adm"}, args...), Env: env}.Pass(t)
	}
	servers := map[string]testserver.LDAP{}
	files := map[string]string{}
	for name, section := range testserver.LDAPSchemas {
		s := startLDAPWithGroups(t)
		servers[name] = s
		files[name] = e2e.TempFile(t, "sync.yml", fmt.Sprintf(
			"kind: LDAPSyncConfig\napiVersion: v1\nurl: %s\nca: %s\nbindDN: cn=reader,dc=test\nbindPassword: %s\n%s:%s\n",
			s.Serve(t, "ldap", ""), s.CA, testserver.LDAPPassword, name, section))
	}
	run := func(state string) {
		e2e.Play{Env: env, Vars: map[string]any{"files": files, "state": state}, Text: `
- hosts: localhost
  gather_facts: false
  tasks:
    - community.okd.openshift_adm_groups_sync:
        config: "{{ lookup('file', item) | from_yaml }}"
        state: "{{ state }}"
      loop: "{{ files.values() | list }}"
      register: run
      failed_when: run is not changed
`}.Pass(t)
	}

	run("present")
	expected := map[string]map[string]string{}
	for name, s := range servers {
		var list unstructured.UnstructuredList
		// oc starts from the existing groups, so it also fails if their labels or annotations are not the ones that it would write.
		output, err := yaml.YAMLToJSON([]byte(oc("groups", "sync", "--sync-config", files[name])))
		if err == nil {
			err = json.Unmarshal(output, &list)
		}
		if err != nil {
			t.Fatal(err)
		}
		expected[name] = describeGroups(list.Items, s.Prefix)
		if diff := cmp.Diff(expected[name], liveGroups(t, s.Prefix)); diff != "" || len(expected[name]) != 3 {
			t.Errorf("%s: of %d groups, oc (-) and the module (+) differ in:\n%s", name, len(expected[name]), diff)
		}

		// admins loses its only member, and ops its entry.
		s.Remove(t, "cn=ann,ou=users", "cn="+s.Prefix+"-ops,ou=groups")
		orphans := strings.Fields(oc("prune", "groups", "--sync-config", files[name]))
		for _, orphan := range orphans {
			delete(expected[name], strings.TrimPrefix(orphan, "group/"))
		}
		if left := len(expected[name]); left == 0 || left == 3 {
			t.Errorf("%s: oc would prune %v", name, orphans)
		}
	}
	run("absent")
	for name, s := range servers {
		if diff := cmp.Diff(expected[name], liveGroups(t, s.Prefix)); diff != "" {
			t.Errorf("%s: after pruning, oc (-) and the module (+) differ in:\n%s", name, diff)
		}
	}
}

func TestGroupSync(t *testing.T) {
	t.Parallel()
	s := startLDAPWithGroups(t)
	// This proxy creates a group, as a person might, just before the module tries to create it.
	racing := testcluster.Front(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodPost {
			group := &unstructured.Unstructured{Object: map[string]any{
				"apiVersion": "user.openshift.io/v1",
				"kind":       "Group",
				"metadata":   map[string]any{"name": s.Prefix + "-raced"},
				"users":      []any{"eve"},
			}}
			if _, err := e2e.OpenShift(t).Cluster.Resource(groupResource).Create(r.Context(), group, metav1.CreateOptions{}); err != nil {
				t.Error(err)
			}
		}
		server.ServeHTTP(w, r)
	})
	output := e2e.Play{
		File: "../testdata/ldap/sync.yml",
		Args: []string{"-vvv"},
		Env:  map[string]string{"KUBECONFIG": e2e.OpenShift(t).Kubeconfig, "LDAP_PASSWORD": testserver.LDAPPassword},
		Vars: map[string]any{
			"p": s.Prefix, "ca": s.CA, "racing": racing, "password_file": e2e.TempFile(t, "password", testserver.LDAPPassword+"\n"),
			"url": s.Serve(t, "ldap", ""), "tls_url": s.Serve(t, "ldaps", ""), "stalling_url": s.Serve(t, "ldap", s.Prefix+"-ops"),
		},
	}.Pass(t)
	e2e.WantNoText(t, output, testserver.LDAPPassword)
	e2e.WantText(t, output, `has an unknown field "rfc2307.usersQuery.fliter"`, "--- before: Group "+s.Prefix+"-devs")
	e2e.WantText(t, liveGroups(t, s.Prefix)[s.Prefix+"-raced"], "map[] map[] [eve]")
}
