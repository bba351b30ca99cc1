package prune

import (
	"errors"
	"testing"

	"k8s.io/apimachinery/pkg/types"
)

func TestCheckKeepsAMemberFailsBeforeWrite(t *testing.T) {
	w := newFakeCluster(t)
	w.task("Namespace shop", "ConfigMap a", "Service b").run().prunes("")
	other := w.task("Namespace shop", "ConfigMap c")
	other.run().fails("defines none of the members", "prune.allow_empty", "ConfigMap shop/a, Service shop/b").writesNothing()

	w.listErrors["ConfigMap"] = errForbidden
	w.listErrors["Service"] = errForbidden
	other.run().fails("defines none of the members").writesNothing()
	clear(w.listErrors)

	other.AllowEmpty = true
	other.run().prunes("a b")
}

func TestCheckKeepsAMemberCountsKeptButNotGone(t *testing.T) {
	w := newFakeCluster(t)
	w.task("PersistentVolumeClaim data").run().prunes("")
	w.task("Secret app").run().fails("defines none of the members", "PersistentVolumeClaim shop/data").writesNothing()
	w.remove("PersistentVolumeClaim data")
	w.task("Secret app").run().prunes("")
}

func TestCheckSiblingsProtectsLateMember(t *testing.T) {
	w := newFakeCluster(t)
	item := func(siblings Siblings, definitions ...string) result {
		task := w.task(definitions...)
		task.Siblings = siblings
		return task.run()
	}
	item(Siblings{}, "Service common").prunes("")
	first := item(Siblings{Task: "monday"}, "Service common").prunes("")
	item(Siblings{Task: "monday", Parents: []types.UID{first.ParentUID}}, "Service common", "Service extra").prunes("")
	item(Siblings{}, "Service common", "Service extra").prunes("").writesNothing()
	item(Siblings{Task: "tuesday"}, "Service common").fails("another of its loop items or hosts", "Service shop/extra").writesNothing()

	// Once every sibling has it, they may drop it together.
	item(Siblings{Task: "wednesday"}, "Service common", "Service extra").prunes("")
	item(Siblings{Task: "wednesday"}, "Service common", "Service extra").prunes("").writesNothing()
	item(Siblings{Task: "thursday"}, "Service common").prunes("extra")
}

func TestCheckSiblingsProtectsAppliedMember(t *testing.T) {
	const rejection = "another of its loop items or hosts"
	item := func(w *fakeCluster, siblings Siblings, name string) result {
		task := w.task("ConfigMap shared", "ConfigMap "+name)
		task.Siblings = siblings
		task.AllowEmpty = true
		return task.run()
	}
	t.Run("by the record", func(t *testing.T) {
		w := newFakeCluster(t)
		item(w, Siblings{Task: "first"}, "red").prunes("")
		item(w, Siblings{Task: "first"}, "blue").fails(rejection, "its own prune.set", "ConfigMap shop/red").writesNothing()
		item(w, Siblings{Task: "second"}, "blue").prunes("red")
	})
	t.Run("by the caller's notes, if the sibling wrote nothing", func(t *testing.T) {
		w := newFakeCluster(t)
		item(w, Siblings{}, "red").prunes("")
		red := item(w, Siblings{Task: "first", Ask: true}, "red").prunes("")
		red.writesNothing()
		asked := item(w, Siblings{Task: "first", Ask: true}, "blue")
		asked.writesNothing()
		if !errors.Is(asked.err, ErrAskSiblings) || asked.ParentUID != red.ParentUID || red.ParentUID == "" {
			t.Errorf("got %+v", asked)
		}
		item(w, Siblings{Task: "first", Applied: red.Applied}, "blue").fails(rejection).writesNothing()
	})
	t.Run("by the record, if the caller keeps no notes", func(t *testing.T) {
		w := newFakeCluster(t)
		item(w, Siblings{}, "red").prunes("")
		item(w, Siblings{Task: "first", AlwaysLock: true}, "red").prunes("")
		item(w, Siblings{Task: "first", AlwaysLock: true}, "blue").fails(rejection).writesNothing()
	})
}

func TestCheckSourcesOnlyWhenPruning(t *testing.T) {
	w := newFakeCluster(t)
	incomplete := func(definitions ...string) result {
		task := w.task(definitions...)
		task.CheckSources = func() error { return errors.New("db.yml is empty") }
		return task.run()
	}
	incomplete("ConfigMap web", "ConfigMap db").prunes("")
	incomplete("ConfigMap web", "ConfigMap new").fails("db.yml is empty", "It would prune: ConfigMap shop/db").writesNothing()
}

func TestCheckAdoptableRejectsOtherOwners(t *testing.T) {
	for metadata, owner := range map[string]string{
		"annotations: {meta.helm.sh/release-name: web}":              "Helm",
		"labels: {objectset.rio.cattle.io/hash: abc}":                "k3s or Rancher",
		"labels: {olm.owner: operator.v1}":                           "OLM",
		"labels: {olm.managed: 'true'}":                              "OLM",
		"labels: {addonmanager.kubernetes.io/mode: EnsureExists}":    "the addon manager",
		"labels: {applyset.kubernetes.io/part-of: other}":            "another set",
		"ownerReferences: [{kind: Lamp, name: a, controller: true}]": "the Lamp a",
	} {
		w := newFakeCluster(t)
		w.put("ConfigMap theirs {metadata: {" + metadata + "}}")
		got := w.task("ConfigMap ours", "ConfigMap theirs").run()
		got.fails("shop/theirs cannot join the set shop/web: it belongs to " + owner).writesNothing()
	}
}

func TestCheckAdoptableIgnoresMarkInDefinition(t *testing.T) {
	w := newFakeCluster(t)
	const addon = "ConfigMap addon {metadata: {labels: {addonmanager.kubernetes.io/mode: EnsureExists}}}"
	w.task("ConfigMap a", addon).run().prunes("")
	w.task("ConfigMap a", addon).run().prunes("").writesNothing()
	w.task("ConfigMap a").run().prunes("addon")
}

func TestImageStreamTagIsMemberByRecordAlone(t *testing.T) {
	w := newFakeCluster(t)
	const stream, tag = "ImageStream app", "ImageStreamTag app:stable {metadata: {uid: app}}"
	w.put("ImageStreamTag app:base {metadata: {uid: app}}")
	w.task(stream, "ImageStreamTag app:base").run().fails("app:base cannot join the set", "exists already").writesNothing()
	w.task(stream, tag).run().prunes("")
	w.task(stream, tag).run().prunes("").writesNothing()
	w.task(stream + " {spec: {tags: [{name: stable}]}}").run().prunes("")
	w.task(stream).run().prunes("app:stable")
	w.wantObjects("app app:base")
}
