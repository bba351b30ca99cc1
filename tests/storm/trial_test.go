//go:build integration && !nopods

package storm

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testfaults"
)

// stormTasks are the tasks of testdata/storm/playbook.yml.
var stormTasks = []string{
	"objects", "append", "generate", "wait", "delete", "set", "prune", "atomic-client-side", "atomic-server-side",
	"release", "install", "upgrade", "put-directory", "put-file", "exec", "get-directory", "drain",
}

// isAtomic reports whether a task is one that fails and rolls back on every run. It counts as changed when it has.
func isAtomic(task string) bool { return strings.HasPrefix(task, "atomic-") }

// trial is one seed's part of the cluster: a namespace, a node and a directory in the box, all named space.
type trial struct {
	host   string // its name in the inventory
	space  string // the name of its namespace, node and directory
	source string // the local directory that it copies into the box
	back   string // the local directory that it copies back to
	box    e2e.Box
	storm  *testfaults.Storm
	admin  kubernetes.Interface
	// released is the ConfigMap that the failing atomic tasks change, as it must be after each run.
	released *corev1.ConfigMap

	// done and failure are what the run through the storm reported.
	done    []string
	failure string
}

// newTrial creates the objects that the playbook expects to find, and the proxy that injects the faults of one seed.
func newTrial(t *testing.T, seed uint64, box e2e.Box, source string) *trial {
	t.Helper()
	_, space := e2e.FakeNode(t)
	admin := box.Root.Client.Typed()
	for _, name := range []string{"old", "doomed"} {
		meta := metav1.ObjectMeta{Name: name, Labels: map[string]string{"app": "storm"}}
		configMap := &corev1.ConfigMap{ObjectMeta: meta, Data: map[string]string{"kept": "kept"}}
		_, err := admin.CoreV1().ConfigMaps(space).Create(t.Context(), configMap, metav1.CreateOptions{})
		testfaults.Must(t, err)
		spec := corev1.PodSpec{NodeName: space, Containers: []corev1.Container{{Name: "main", Image: "registry.test/busybox:1"}}}
		_, err = admin.CoreV1().Pods(space).Create(t.Context(), &corev1.Pod{ObjectMeta: meta, Spec: spec}, metav1.CreateOptions{})
		testfaults.Must(t, err)
	}
	released := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "atomic-changed"}, Data: map[string]string{"step": "good"}}
	released, err := admin.CoreV1().ConfigMaps(space).Create(t.Context(), released, metav1.CreateOptions{})
	testfaults.Must(t, err)
	role := &rbacv1.Role{ObjectMeta: metav1.ObjectMeta{Name: "growing"}}
	role.Rules = []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"services"}, Verbs: []string{"get"}}}
	_, err = admin.RbacV1().Roles(space).Create(t.Context(), role, metav1.CreateOptions{})
	testfaults.Must(t, err)
	return &trial{
		host: fmt.Sprint("seed-", seed), space: space, source: source, back: filepath.Join(t.TempDir(), "back"),
		box: box, storm: testfaults.NewStorm(t, seed), admin: admin, released: released,
	}
}

// tasksToSkip returns the tasks that have already taken effect, so that a rerun can skip those that are not idempotent.
// After a failure it inspects the cluster, as the message of a failure that may have acted tells the user to.
func (r *trial) tasksToSkip(t *testing.T) []string {
	t.Helper()
	happened := append([]string{"nothing"}, r.done...)
	if r.failure != "" {
		if r.files(t)["./runs"] != "" {
			happened = append(happened, "exec")
		}
		if r.appended(t) > 0 {
			happened = append(happened, "append")
		}
		if r.configMaps(t)["generated-"] != "" {
			happened = append(happened, "generate")
		}
	}
	return happened
}

// appended returns how many rules the task append has added to the Role.
func (r *trial) appended(t *testing.T) int {
	t.Helper()
	role, err := r.admin.RbacV1().Roles(r.space).Get(t.Context(), "growing", metav1.GetOptions{})
	testfaults.Must(t, err)
	return len(role.Rules) - 1
}

// accounts returns the names of the namespace's ServiceAccounts, separated by spaces.
func (r *trial) accounts(t *testing.T) string {
	t.Helper()
	list, err := r.admin.CoreV1().ServiceAccounts(r.space).List(t.Context(), metav1.ListOptions{})
	testfaults.Must(t, err)
	var names []string
	for _, item := range list.Items {
		names = append(names, item.Name)
	}
	return strings.Join(names, " ")
}

// configMaps returns the values of each ConfigMap, in brackets. Those that share a generateName are joined under that name.
func (r *trial) configMaps(t *testing.T) map[string]string {
	t.Helper()
	list, err := r.admin.CoreV1().ConfigMaps(r.space).List(t.Context(), metav1.ListOptions{})
	testfaults.Must(t, err)
	found := map[string]string{}
	for _, item := range list.Items {
		if item.GenerateName != "" {
			item.Name = item.GenerateName
		}
		found[item.Name] += "[" + item.Data["kept"] + item.Data["step"] + "]"
	}
	return found
}

// files returns the checksum of each file in the trial's directory in the box. It leaves out staging files, which may not be removed yet.
func (r *trial) files(t *testing.T) map[string]string {
	t.Helper()
	found := map[string]string{}
	const list = `[ -d "$1" ] || exit 0; cd "$1"; find . -name '.kubeplay-*' -prune -o -type f -exec sha256sum {} +`
	for line := range strings.Lines(r.box.Run(t, list, "/work/"+r.space)) {
		sum, path, _ := strings.Cut(strings.TrimSpace(line), "  ")
		found[path] = sum
	}
	return found
}

// checkRolledBack verifies that each atomic task has left the old release or the new one, whole, however the run has ended.
func (r *trial) checkRolledBack(t *testing.T) {
	t.Helper()
	live, err := r.admin.CoreV1().ConfigMaps(r.space).Get(t.Context(), r.released.Name, metav1.GetOptions{})
	testfaults.Must(t, err)
	want := r.released.DeepCopy()
	want.ResourceVersion = live.ResourceVersion
	want.ManagedFields[0].Time = live.ManagedFields[0].Time
	configs := r.configMaps(t)
	if !equality.Semantic.DeepEqual(live, want) || configs["atomic-created"] != "" {
		t.Errorf("%s: the old release is not whole after the failure %q: %v, %v", r.host, r.failure, live, configs)
	}
	if configs["release-one"] != configs["release-two"] {
		t.Errorf("%s: the cluster holds a part of the release after the failure %q: %v", r.host, r.failure, configs)
	}
}

// check verifies that each task in done had its effect, and that no task left anything duplicated or incomplete.
func (r *trial) check(t *testing.T, done []string) {
	t.Helper()
	r.checkRolledBack(t)
	ctx := t.Context()
	all := metav1.ListOptions{}
	configs := r.configMaps(t)
	files := r.files(t)
	appended := r.appended(t)
	revisions, err := r.admin.CoreV1().Secrets(r.space).List(ctx, metav1.ListOptions{LabelSelector: "owner=helm"})
	testfaults.Must(t, err)
	accounts := r.accounts(t)
	jobs, err := r.admin.BatchV1().Jobs(r.space).List(ctx, all)
	testfaults.Must(t, err)
	pods, err := r.admin.CoreV1().Pods(r.space).List(ctx, all)
	testfaults.Must(t, err)
	node, err := r.admin.CoreV1().Nodes().Get(ctx, r.space, metav1.GetOptions{})
	testfaults.Must(t, err)
	var statuses []string
	for _, revision := range revisions.Items {
		statuses = append(statuses, revision.Labels["status"])
	}
	history := strings.Join(statuses, " ")
	big, err := os.ReadFile(r.source + "/big")
	testfaults.Must(t, err)
	sum := func(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }
	whole := map[string]string{
		"./tree/big":        sum(string(big)),
		"./tree/deep/small": sum("x"),
		"./file":            sum(string(big)),
		"./runs":            sum("ran\n"),
	}
	_, err = os.Stat(r.back)
	backExists := err == nil
	fetched := backExists && maps.Equal(e2e.ReadTree(t, r.back), e2e.ReadTree(t, r.source))
	isFailure := func(c batchv1.JobCondition) bool { return c.Type == batchv1.JobFailed }
	upgraded := configs["released"] == "[two]" && configs["only-two"] != "" && configs["only-one"] == ""

	worked := map[string]bool{
		"objects":       configs["first"] == "[new]" && configs["second"] == "[new]" && configs["old"] == "[keptnew]",
		"append":        appended == 1,
		"generate":      configs["generated-"] == "[new]",
		"wait":          len(jobs.Items) == 1 && slices.ContainsFunc(jobs.Items[0].Status.Conditions, isFailure),
		"delete":        configs["doomed"] == "",
		"set":           strings.HasPrefix(accounts, "both default "),
		"prune":         accounts == "both default two",
		"release":       configs["release-one"] == "[new]",
		"install":       configs["released"] != "" && (strings.HasPrefix(history, "deployed") || strings.HasPrefix(history, "superseded")),
		"upgrade":       upgraded && history == "superseded deployed",
		"put-directory": files["./tree/big"] != "" && files["./tree/deep/small"] != "",
		"put-file":      files["./file"] != "",
		"exec":          files["./runs"] != "",
		"get-directory": fetched,
		"drain":         len(pods.Items) == 0 && node.Spec.Unschedulable,
	}
	for _, task := range done {
		if !worked[task] && !isAtomic(task) {
			t.Errorf("%s: %s did not do its work: ConfigMaps %.300v, revisions %q, files %v", r.host, task, configs, history, files)
		}
	}
	for path, got := range files {
		if got != whole[path] {
			t.Errorf("%s: %s is cut short, out of place, or written twice", r.host, path)
		}
	}
	doubled := appended > 1 || len(configs["generated-"]) > len("[new]")
	lost := configs["old"] == ""
	partlyFetched := backExists && !fetched
	if doubled || lost || partlyFetched {
		t.Errorf("%s: an object is doubled or lost, or the fetched directory is not whole: %v", r.host, configs)
	}
}
