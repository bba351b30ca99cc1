package prune

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
)

const ownBinding = "RoleBinding own-binding {roleRef: {kind: Role, name: own-role}, subjects: [{kind: ServiceAccount, name: deployer}]}"

var deployer = authenticationv1.UserInfo{Username: "system:serviceaccount:shop:deployer", Groups: []string{"deployers"}}

func TestDeleteInStagesOrder(t *testing.T) {
	stages := [][]string{
		{"ValidatingWebhookConfiguration webhook"},
		{"Lamp lamp"},
		{"APIService api"},
		{"Deployment operator"},
		{"ConfigMap settings"},
		{"ServiceAccount account", "ClusterRoleBinding binding {subjects: [{kind: User, name: someone}]}"},
		{"Role role"},
		{lampsCRD},
		{"ClusterRole cluster-role"},
		{
			ownBinding, "Role own-role", "ServiceAccount deployer", "Namespace shop",
			"ClusterRoleBinding by-group {subjects: [{kind: Group, name: deployers}]}",
			"Secret token {metadata: {annotations: {kubernetes.io/service-account.name: deployer}}}",
		},
	}
	w := newFakeCluster(t)
	w.user = deployer
	w.task(slices.Concat(stages...)...).run().prunes("")
	removal := w.removal()
	removal.Allow = []string{"Namespace", "CustomResourceDefinition"}
	got := removal.run()
	if got.err != nil || len(w.objects) > 0 {
		t.Fatalf("got %v, and %v is left", got.err, w.objects)
	}
	deletes := got.writes[1:]
	for _, stage := range stages {
		for _, text := range stage {
			if !slices.Contains(deletes[:len(stage)], "delete "+MemberOf(w.parse(text)).String()) {
				t.Errorf("%s is out of order in %q", text, got.writes)
			}
		}
		deletes = deletes[len(stage):]
	}
}

func TestOwnAccessUnknownUserDeletesPermissionsLast(t *testing.T) {
	w := newFakeCluster(t)
	w.task("Service a", ownBinding, "Namespace team").run().prunes("")
	removal := w.removal()
	removal.Allow = []string{"Namespace"}
	got := removal.run().prunes("team own-binding a")
	want := []string{"delete Service shop/a", "delete Namespace team", "delete RoleBinding shop/own-binding"}
	if !slices.Equal(got.writes[1:4], want) {
		t.Errorf("got %q", got.writes)
	}
}

func TestOwnAccessIsKeptForLaterRun(t *testing.T) {
	w := newFakeCluster(t)
	w.user = deployer
	w.task("ConfigMap old", ownBinding, "Role own-role", "Role other").run().prunes("")
	w.put("Pod web {spec: " + usesOld + "}")
	w.removal().run().prunes("other",
		"old was not pruned", "own-binding was not pruned: the task's own permissions", "own-role was not pruned")
	w.remove("Pod web")
	w.removal().run().prunes("old own-role own-binding")
}

func TestOwnAccessToParentCanBePruned(t *testing.T) {
	w := newFakeCluster(t)
	w.user = deployer
	w.task(ownBinding).run().prunes("")
	removal := w.removal()
	removal.before = func(context.Context, string) error {
		if len(w.objects) == 0 {
			return errForbidden
		}
		return nil
	}
	removal.run().prunes("own-binding", "has pruned its own permissions")
}

func TestDeleteFailureStopsPruneAndIsRetried(t *testing.T) {
	for _, step := range []string{"delete Service shop/b", "await Service shop/b"} {
		w := newFakeCluster(t)
		w.task("Service a", "Service b", "Lamp lamp", "Role role").run().prunes("")
		got := w.task("Service a").at(step, func() error { return errors.New("a webhook denied it") }).run()
		got.fails("a webhook denied it", "Already pruned: Lamp shop/lamp")
		rest := "role b"
		if strings.HasPrefix(step, "await") {
			rest = "role"
		}
		w.task("Service a").run().prunes(rest)
	}
}

func TestListFailurePrunesNothingButWrites(t *testing.T) {
	w := newFakeCluster(t)
	w.task("Service a", "Service b", "Role role").run().prunes("")
	w.listErrors["Role"] = errForbidden
	w.task("Service a", "Service c").run().fails("Nothing was pruned: the set's Role objects cannot be listed")
	w.wantObjects("role a b c")
}

func TestUnservedKindStaysInRecord(t *testing.T) {
	w := newFakeCluster(t)
	w.task("Service a", "Lamp lamp").run().prunes("")
	w.listErrors["Lamp"] = ErrNotServed
	w.task("Service a").run().prunes("").writesNothing()
	w.put(lampsCRD)
	w.task("Service a").run().prunes("", "Lamp shop/lamp was not pruned: the cluster does not serve its kind now")
	w.removal().run().prunes("a", "does not serve its kind now")
	clear(w.listErrors)
	w.removal().run().prunes("lamp")
}

func TestRemoveForgetsMemberWithoutCRD(t *testing.T) {
	w := newFakeCluster(t)
	w.task("Lamp lamp").run().prunes("")
	w.listErrors["Lamp"] = ErrNotServed
	if got := w.removal().run().prunes(""); !got.ParentChanged || w.parent != nil {
		t.Error("the parent is left")
	}
}

func TestRemoveWithoutParentFailsOnLeftovers(t *testing.T) {
	w := newFakeCluster(t)
	const copied = "Endpoints a {metadata: {managedFields: [{manager: kube-controller-manager}]}}"
	w.task("Service a", "Lamp team/lamp", copied, "Secret copy {"+ownedBy("x")+"}").run().prunes("")
	w.parent = nil
	w.removal().run().fails("has no parent Secret", "Remaining: Lamp team/lamp, Service shop/a").writesNothing()

	w.listErrors = map[string]error{"Service/": errForbidden, "Lamp": errForbidden}
	w.removal().run().fails("Remaining: Service shop/a")
	w.remove("Service a")
	w.removal().run().prunes("").writesNothing()
}

func TestRemoveWithoutParentWaitsForTerminating(t *testing.T) {
	w := newFakeCluster(t)
	w.put("Service slow {metadata: {deletionTimestamp: '2026-01-01T00:00:00Z', labels: {" + PartOfLabel + ": " + shop.ID() + "}}}")
	w.removal().at("await Service shop/slow", func() error { return errors.New("timed out") }).run().fails("timed out")
}
