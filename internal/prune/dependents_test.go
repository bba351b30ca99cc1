package prune

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// childOf returns the fields of an object whose owner is of a kind that the fake cluster lists.
func childOf(kind, name string) string {
	version := metav1.GroupVersion{Group: groups[kind], Version: "v1"}
	return fmt.Sprintf(" {metadata: {ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: %s}]}}", version, kind, name, name)
}

func TestKeepOwnersOfClaimOrMember(t *testing.T) {
	w := newFakeCluster(t)
	const child = "Secret child {metadata: {ownerReferences: [{uid: root}]}}"
	const queue = "StatefulSet queue {spec: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}}"
	w.task("Service root", child, "Lamp db", queue).run().prunes("")
	w.put("PersistentVolumeClaim db-1 {" + ownedBy("db") + "}")
	upgrade := w.task(child)
	upgrade.run().prunes("", "db was not pruned: it would take with it PersistentVolumeClaim shop/db-1. List PersistentVolumeClaim",
		"queue was not pruned: its PersistentVolumeClaims would go", "root was not pruned: it would take with it Secret shop/child")
	upgrade.Allow = []string{"PersistentVolumeClaim"}
	upgrade.run().prunes("db queue", "root was not pruned")
}

func TestKeepOwnersOfAnyKind(t *testing.T) {
	for _, kind := range []string{"ConfigMap", "Deployment", "ClusterRole"} {
		w := newFakeCluster(t)
		w.task("Service a", kind+" root").run().prunes("")
		w.put("PersistentVolumeClaim data" + childOf(kind, "root"))
		w.task("Service a").run().prunes("", "it would take with it PersistentVolumeClaim shop/data")
	}
}

func TestKeepOwnersIndirect(t *testing.T) {
	w := newFakeCluster(t)
	member := "Secret key" + childOf("Deployment", "web")
	w.task(member, "Lamp db", "Lamp site", "Lamp idle").run().prunes("")
	w.put("StatefulSet pods"+childOf("Lamp", "db"), "PersistentVolumeClaim data"+childOf("StatefulSet", "pods"))
	w.put("Deployment web" + childOf("Lamp", "site"))
	upgrade := w.task(member)
	upgrade.run().prunes("idle",
		"db was not pruned: it would take with it PersistentVolumeClaim shop/data",
		"site was not pruned: it would take with it Secret shop/key")
	upgrade.Allow = []string{"PersistentVolumeClaim"}
	upgrade.run().prunes("db", "site was not pruned")
}

func TestKeepOwnersCRDWhoseObjectOwnsClaim(t *testing.T) {
	w := newFakeCluster(t)
	w.task("Service a", lampsCRD).run().prunes("")
	w.put("Lamp team/db", "StatefulSet team/pods"+childOf("Lamp", "db"), "PersistentVolumeClaim team/data"+childOf("StatefulSet", "pods"))
	upgrade := w.task("Service a")
	upgrade.Allow = []string{"CustomResourceDefinition"}
	upgrade.run().prunes("", "it would take with it PersistentVolumeClaim team/data")
	upgrade.Allow = append(upgrade.Allow, "PersistentVolumeClaim")
	upgrade.run().prunes("lamps.example.com")
}

func TestKeepOwnersPrunesIfNoClaimIsLost(t *testing.T) {
	for name, others := range map[string][]string{
		"an ephemeral volume": {"Pod web" + childOf("Lamp", "db"), "PersistentVolumeClaim scratch" + childOf("Pod", "web")},
		"another's claim":     {"StatefulSet other", "PersistentVolumeClaim data" + childOf("StatefulSet", "other")},
		"a cycle of owners": {
			"Service x" + childOf("Service", "z"),
			"Service z" + childOf("Service", "x"),
			"PersistentVolumeClaim data" + childOf("Service", "x"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newFakeCluster(t)
			w.task("Service a", "Lamp db").run().prunes("")
			w.put(others...)
			w.task("Service a").run().prunes("db")
		})
	}
}

func TestKeepUncheckedClaimsForbidden(t *testing.T) {
	for owner, scope := range map[string]string{
		"Lamp db":        "in the namespace shop",
		"StatefulSet db": "in the namespace shop",
		lampsCRD:         "across the cluster",
	} {
		w := newFakeCluster(t)
		w.task("Service a", owner).run().prunes("")
		w.listErrors["PersistentVolumeClaim"] = errForbidden
		upgrade := w.task("Service a")
		upgrade.Allow = []string{"CustomResourceDefinition"}
		upgrade.run().prunes("", "needs permission to list PersistentVolumeClaim "+scope)
		upgrade.Allow = append(upgrade.Allow, "PersistentVolumeClaim")
		upgrade.run().prunes(w.parse(owner).GetName())
	}
}

func TestKeepUncheckedOwnersForbidden(t *testing.T) {
	w := newFakeCluster(t)
	w.task("Service a", "Lamp db").run().prunes("")
	w.put("StatefulSet pods"+childOf("Lamp", "db"), "PersistentVolumeClaim data"+childOf("StatefulSet", "pods"))
	w.listErrors["StatefulSet"] = errForbidden
	w.task("Service a").run().prunes("", "needs permission to list StatefulSet.apps in the namespace shop")
}

func TestKeepUncheckedKeepsOperator(t *testing.T) {
	w := newFakeCluster(t)
	w.task("Lamp db", "Deployment operator").run().prunes("")
	w.listErrors["PersistentVolumeClaim"] = errForbidden
	w.removal().run().prunes("", "db was not pruned", "operator was not pruned: it is deleted after Lamp shop/db")
	clear(w.listErrors)
	w.removal().run().prunes("operator db")
}

func TestKeepUncheckedKeepsOwnAccess(t *testing.T) {
	for unchecked, forbidden := range map[string]string{"StatefulSet db": "PersistentVolumeClaim", "Namespace team": "Lamp"} {
		w := newFakeCluster(t)
		w.user.Username = "deployer"
		w.task("Service a", unchecked, "RoleBinding own {subjects: [{kind: User, name: deployer}]}").run().prunes("")
		w.put("Lamp team/a")
		w.listErrors[forbidden] = errForbidden
		upgrade := w.task("Service a")
		upgrade.Allow = []string{"Namespace"}
		upgrade.run().prunes("", "needs permission to list "+forbidden, "own was not pruned: the task's own permissions rest on it")
	}
}
