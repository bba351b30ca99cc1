//go:build integration

package pods

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testenv"
	"kubeplay/tests/rig/testfaults"
)

// inventoryNamespace creates a namespace with the Service front and the named pods, and returns its name.
// The pods are never scheduled, but their status says that their container app is running.
func inventoryNamespace(t *testing.T, pods ...string) string {
	t.Helper()
	namespace := testcluster.Namespace(t)
	client := kubernetes.NewForConfigOrDie(testfaults.Admin(t)).CoreV1()
	for _, name := range pods {
		testfaults.Must(t, testcluster.UnscheduledPod(t.Context(), client, metav1.ObjectMeta{
			Name: name, Namespace: namespace,
			Labels:      map[string]string{"app.kubernetes.io/name": name, "home": namespace},
			Annotations: map[string]string{"note": "{{ 6*7 }}"},
		}))
	}
	_, err := client.Services(namespace).Create(t.Context(), &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: "front", Labels: map[string]string{"home": namespace}},
		Spec:       corev1.ServiceSpec{ClusterIP: "None", Ports: []corev1.ServicePort{{Port: 80}}},
	}, metav1.CreateOptions{})
	testfaults.Must(t, err)
	return namespace
}

// listInventory returns a play that runs `ansible-inventory --list`, with one source for each of the given texts.
func listInventory(t *testing.T, files ...string) e2e.Play {
	t.Helper()
	command := []string{"ansible-inventory", "--list"}
	for _, text := range files {
		command = append(command, "--inventory", e2e.TempFile(t, "k8s.yml", text))
	}
	return e2e.Play{Command: command}
}

// wantHosts fails the test unless the output of listInventory has exactly these hosts.
func wantHosts(t *testing.T, output string, want ...string) {
	t.Helper()
	var listed struct {
		Meta struct{ Hostvars map[string]any } `json:"_meta"`
	}
	start := max(strings.Index(output, "{\n"), 0) // Warnings may come first.
	if err := json.NewDecoder(strings.NewReader(output[start:])).Decode(&listed); err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	missing := func(host string) bool { return listed.Meta.Hostvars[host] == nil }
	if len(listed.Meta.Hostvars) != len(want) || slices.ContainsFunc(want, missing) {
		t.Errorf("want the hosts %v in:\n%s", want, output)
	}
}

func TestInventoryGroupsAndUntemplatedValues(t *testing.T) {
	t.Parallel()
	a := inventoryNamespace(t, "web", "db", "unwanted", "unselected")
	b := inventoryNamespace(t, "web")
	e2e.OpenShift(t) // This adds Routes to the cluster, so the openshift plugin warns that it leaves them out.
	for toolset, plugin := range map[string]string{testenv.Newest: "kubernetes.core.k8s", testenv.Oldest: "community.okd.openshift"} {
		file := e2e.TempFile(t, "k8s.yml", fmt.Sprintf(`
plugin: %s
connections: [{name: my-cluster, namespaces: [%s, %s]}]
label_selectors: [app.kubernetes.io/name!=unwanted]
field_selectors: [metadata.name!=unselected]
compose: {copied: "annotations.note ~ '!'"}
groups: {noted: copied is defined}
keyed_groups: [{key: object_type, prefix: type}]
cache: true
cache_plugin: jsonfile
cache_connection: %s
`, plugin, a, b, t.TempDir()))
		run := e2e.Play{
			Ansible: toolset,
			Args:    []string{"--inventory", file},
			Vars:    map[string]any{"ns": a, "other": b, "ansible_connection": "local"},
			Text: `
- hosts: db_app
  gather_facts: false
  vars: {group: "namespace_{{ ns | replace('-', '_') }}", front: "{{ hostvars['front.' ~ ns] }}"}
  tasks:
    - assert:
        that:
          - groups[group ~ '_pods'] == ['db_app', 'web_app.' ~ ns] and groups[group ~ '_services'] == ['front.' ~ ns]
          - groups[group] | length == 3 and groups.my_cluster | length == 5 and groups.all | length == 5
          - groups.label_app_kubernetes_io_name_web | sort == ['web_app.' ~ ns, 'web_app.' ~ other] | sort
          - groups.noted | sort == groups.type_pod | sort and groups.noted | length == 3
          - annotations.note | length == 9 and copied | length == 10
          - hostvars['web_app.' ~ other].ansible_kubectl_namespace == other
          - "[ansible_kubectl_pod, ansible_kubectl_container, pod_phase, container_ready] == ['db', 'app', 'Running', true]"
          - front.ports[0].port == 80 and front.type == 'ClusterIP' and front.ansible_kubectl_pod is undefined
`,
		}
		for range 2 { // The second run reads the cache.
			output := run.Pass(t)
			e2e.WantText(t, output, "All assertions passed")
			others, warned := strings.CutPrefix(output, "[WARNING]: The inventory lacks the routes")
			if warned != (plugin == "community.okd.openshift") {
				t.Errorf("%s warned of routes: %t", plugin, warned)
			}
			e2e.WantNoText(t, others, "WARNING")
		}
	}
}

func TestInventoryDisambiguatesHostNames(t *testing.T) {
	t.Parallel()
	ns := inventoryNamespace(t, "web")
	front := testfaults.NewFront(t, nil)
	both := fmt.Sprintf("plugin: k8s\nlabel_selectors: [home=%s]\n"+
		"connections: [{name: one}, {name: two, host: %q, ssl_ca_cert: %q, api_key: unused}]",
		ns, front.URL, front.CAFile)
	wantHosts(t, listInventory(t, both).Pass(t), "web_app."+ns+".one", "web_app."+ns+".two", "front."+ns+".one", "front."+ns+".two")

	other := inventoryNamespace(t, "web")
	output := listInventory(t, "plugin: community.kubernetes.k8s\nlabel_selectors: [home="+ns+"]",
		"plugin: openshift\nconnections: [{name: late, namespaces: ["+other+"]}]").Pass(t)
	wantHosts(t, output, "web_app", "front", "web_app."+other+".late", "front."+other+".late")
	e2e.WantText(t, output, "Another inventory source has web_app")
}

func TestInventoryCacheIsPerClusterAndHoldsNoSecret(t *testing.T) {
	t.Parallel()
	const token, password = "token-of-the-file", "password-of-the-file"
	ns := inventoryNamespace(t, "web")
	cache := t.TempDir()
	first := testfaults.NewFront(t, nil)
	second := testfaults.NewFront(t, nil)
	run := listInventory(t, fmt.Sprintf(`
plugin: kubeplay.core.k8s
connections: [{namespaces: [%s], api_key: %s, username: me, password: %s}]
cache: true
cache_plugin: jsonfile
cache_connection: %s`, ns, token, password, cache))
	run.Args = []string{"-vvv"}
	dir := t.TempDir()
	for _, front := range []*testfaults.Front{first, first, second} {
		kubeconfig := testfaults.File(t, dir, "kubeconfig", testfaults.Kubeconfig("test", front.Cluster(), nil))
		run.Env = map[string]string{"KUBECONFIG": kubeconfig}
		output := run.Pass(t)
		e2e.WantText(t, output, `"web_app"`, front.URL, `"test"`, run.Env["KUBECONFIG"])
		e2e.WantNoText(t, output, token, password)
		if lists := front.Count("/pods"); lists != 1 {
			t.Errorf("the pods were listed %d times, want once", lists)
		}
	}
	files, _ := filepath.Glob(filepath.Join(cache, "*"))
	if len(files) != 1 {
		t.Fatalf("the cache holds %v", files)
	}
	saved, err := os.ReadFile(files[0])
	testfaults.Must(t, err)
	e2e.WantNoText(t, string(saved), token, password)
}

func TestInventoryErrorsAndForbiddenServices(t *testing.T) {
	t.Parallel()
	ns := inventoryNamespace(t, "web")
	const closed = "closed"
	front := testfaults.NewFront(t, func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/services") || strings.Contains(r.URL.Path, closed) {
			testfaults.Reject(w, http.StatusForbidden, "not for you")
			return
		}
		cluster.ServeHTTP(w, r)
	})
	file := fmt.Sprintf("plugin: k8s\nconnections:\n  - kubeconfig: %s\n    ", e2e.KubeconfigFile(t, front.Cluster(), nil))
	output := listInventory(t, file+"namespaces: ["+ns+"]").Pass(t)
	wantHosts(t, output, "web_app")
	e2e.WantText(t, output, "[WARNING]: The inventory lacks the services")
	for text, want := range map[string]string{
		file + "namespaces: [" + ns + ", " + closed + "]": "cannot list the pods in namespace closed",
		file + "namespace: " + ns:                         "Unsupported parameters",
		file + "namespaces: ['']":                         "holds an empty name",
		"plugin: k8s\nconnections: {name: x}":             "connections must be a list of dicts",
	} {
		output := listInventory(t, text).Fail(t)
		e2e.WantText(t, strings.Join(strings.Fields(output), " "), want)
	}
}

func TestInventoryEngineExitsWithCommand(t *testing.T) {
	t.Parallel()
	asked := make(chan struct{})
	release := make(chan struct{})
	announce := sync.OnceFunc(func() { close(asked) })
	proceed := sync.OnceFunc(func() { close(release) })
	front := testfaults.NewFront(t, func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		announce()
		<-release
		cluster.ServeHTTP(w, r)
	})
	defer proceed()
	list := listInventory(t, "plugin: k8s\nconnections: [{namespaces: ["+inventoryNamespace(t)+"]}]")
	list.Env = map[string]string{"KUBECONFIG": e2e.KubeconfigFile(t, front.Cluster(), nil)}
	run := list.Start(t)
	select {
	case <-asked:
	case <-run.Done:
	}
	if found := run.Engines(); len(found) != 1 {
		t.Errorf("the run has the engines %v, want one", found)
	}
	proceed()
	output, _ := run.Wait(t)
	wantHosts(t, output, "front")
	e2e.WantNoEngineSoon(t, run)
}
