package prune

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

const (
	usesOld  = "{containers: [{envFrom: [{configMapRef: {name: old}}]}]}"
	usesNew  = "{containers: [{envFrom: [{configMapRef: {name: new}}]}]}"
	lampsCRD = "CustomResourceDefinition lamps.example.com {spec: {group: example.com, names: {kind: Lamp}}}"
)

func ownedBy(name string) string {
	return "metadata: {ownerReferences: [{kind: Owner, name: " + name + ", uid: " + name + ", controller: true}]}"
}

func TestKeepMark(t *testing.T) {
	for metadata, stays := range map[string]bool{
		"annotations: {kubeplay/prune: disabled}":                                       true,
		"annotations: {kubeplay/prune: 'false'}":                                        true,
		"annotations: {helm.sh/resource-policy: ' Keep'}":                               true,
		"annotations: {argocd.argoproj.io/sync-options: 'Validate=false, Prune=false'}": true,
		"annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}":                    true,
		"labels: {kustomize.toolkit.fluxcd.io/prune: Disabled}":                         true,
		"annotations: {kapp.k14s.io/delete-strategy: orphan}":                           true,
		"annotations: {argocd.argoproj.io/sync-options: PruneLast=true}":                false,
		"annotations: {kustomize.toolkit.fluxcd.io/prune: enabled}":                     false,
	} {
		t.Run(metadata, func(t *testing.T) {
			w := newFakeCluster(t)
			w.task("ConfigMap a", "Secret key {metadata: {"+metadata+"}}").run().prunes("")
			if stays {
				w.removal().run().prunes("a", "Secret shop/key was not pruned: it is marked ")
			} else {
				w.removal().run().prunes("a key")
			}
		})
	}
}

func TestCheckAnnotation(t *testing.T) {
	for value, accepted := range map[string]bool{"disabled": true, "null": true, "Disabled": false, "false": false, "''": false} {
		err := CheckAnnotation(newFakeCluster(t).parse("Secret key {metadata: {annotations: {kubeplay/prune: " + value + "}}}"))
		if (err == nil) != accepted {
			t.Errorf("%s gave %v", value, err)
		}
	}
}

func TestReferences(t *testing.T) {
	var spec any
	err := yaml.Unmarshal([]byte(`
tls: {secretRef: {name: outside}}
jobTemplate:
  spec:
    template:
      spec:
        imagePullSecrets: [{name: pull}]
        initContainers: [{env: [{valueFrom: {secretKeyRef: {name: env}}}, {valueFrom: {configMapKeyRef: {name: env}}}]}]
        containers: [{envFrom: [{secretRef: {name: all}}, {configMapRef: {name: all}}]}]
        volumes:
          - {name: a, secret: {secretName: volume}}
          - {name: b, configMap: {name: volume}}
          - {name: c, projected: {sources: [{secret: {name: projected}}, {configMap: {name: projected}}]}}
          - {name: d, csi: {nodePublishSecretRef: {name: csi}}}
          - {name: e, azureFile: {secretName: azure}}`), &spec)
	var got []string
	for _, member := range slices.SortedFunc(slices.Values(references(spec, "")), compareMembers) {
		got = append(got, member.Kind[:1]+":"+member.Name)
	}
	const want = "C:all C:env C:projected C:volume S:all S:azure S:csi S:env S:projected S:pull S:volume"
	if err != nil || strings.Join(got, " ") != want {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestKeepInUseConfigMap(t *testing.T) {
	for user, stays := range map[string]bool{
		"Pod web {spec: " + usesOld + "}":                                                               true,
		"CronJob web {spec: {jobTemplate: {spec: {template: {spec: " + usesOld + "}}}}}":                true,
		"Deployment web {spec: {replicas: 0, template: {spec: " + usesOld + "}}}":                       true,
		"ReplicaSet web {" + ownedBy("x") + ", spec: {replicas: 0, template: {spec: " + usesOld + "}}}": false,
		"Pod web {metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}, spec: " + usesOld + "}":        false,
		"Pod other/web {spec: " + usesOld + "}":                                                         false,
	} {
		t.Run(user, func(t *testing.T) {
			w := newFakeCluster(t)
			w.task("Service a", "ConfigMap old").run().prunes("")
			w.put(user)
			if stays {
				w.task("Service a").run().prunes("", "shop/web still refers to it. A later run prunes it").writesNothing()
				w.remove(user)
			}
			w.task("Service a").run().prunes("old")
		})
	}
}

func TestKeepInUseByMemberOfCustomKind(t *testing.T) {
	w := newFakeCluster(t)
	const lamp = "Lamp web {spec: {template: {spec: " + usesOld + "}}}"
	w.task(lamp, "ConfigMap old").run().prunes("")
	w.task(lamp).run().prunes("", "Lamp shop/web still refers to it")
}

// deployed returns a cluster with a Deployment whose pod uses the ConfigMap old.
func deployed(t *testing.T) *fakeCluster {
	w := newFakeCluster(t)
	w.task("Service a", "Deployment web {spec: {template: {spec: "+usesOld+"}}}", "ConfigMap old").run().prunes("")
	w.put("ReplicaSet web-1 {"+ownedBy("web")+"}", "Pod web-1-x {"+ownedBy("web-1")+", spec: "+usesOld+"}")
	return w
}

func TestKeepInUseIgnoresPrunedPodsUnlessOrphaned(t *testing.T) {
	deployed(t).task("Service a").run().prunes("old web")
	orphaning := deployed(t).task("Service a")
	orphaning.Orphans = true
	orphaning.run().prunes("web", "Pod shop/web-1-x still refers to it")
}

func TestKeepInUseDryRunWithWaitIgnoresOldPods(t *testing.T) {
	upgrade := deployed(t).task("Service a", "Deployment web {spec: {template: {spec: "+usesNew+"}}}", "ConfigMap new")
	upgrade.DryRun = true
	upgrade.run().prunes("", "Pod shop/web-1-x still refers to it").writesNothing()
	upgrade.Waits = true
	upgrade.run().prunes("old").writesNothing()
}

func TestKeepInUseUsersCannotBeListed(t *testing.T) {
	w := newFakeCluster(t)
	w.task("Service a", "Service b", "ConfigMap old").run().prunes("")
	w.listErrors["Pod"] = errors.New("the server is busy")
	w.task("Service a").run().fails("Nothing was pruned", "the server is busy")
	w.listErrors["Pod"] = errForbidden
	w.task("Service a").run().prunes("b", "needs permission to list pods and workloads in the namespace shop")
	w.listErrors = map[string]error{"CronJob": errForbidden, "Rollout": ErrNotServed}
	w.task("Service a").run().prunes("", "needs permission to list CronJob.batch in the namespace shop")
	w.listErrors = map[string]error{"Rollout": ErrNotServed}
	w.task("Service a").run().prunes("old")
}

func TestKeepInUseAlsoKeepsOwner(t *testing.T) {
	w := newFakeCluster(t)
	w.task("Service a", "Service owner", "ConfigMap old {metadata: {ownerReferences: [{uid: owner}]}}").run().prunes("")
	w.put("Pod web {spec: " + usesOld + "}")
	w.task("Service a").run().prunes("", "old was not pruned", "owner was not pruned: it would take with it ConfigMap shop/old")
}

func TestKeepInUseSecretOfMember(t *testing.T) {
	for _, member := range []string{"ServiceAccount a {imagePullSecrets: [{name: key}]}", "Ingress a {spec: {tls: [{secretName: key}]}}"} {
		w := newFakeCluster(t)
		w.task(member, "Secret key").run().prunes("")
		w.task(member).run().prunes("", "shop/a still refers to it")
	}
}

func TestKeepInUseSecretOfKeptMember(t *testing.T) {
	const kept = "metadata: {annotations: {kubeplay/prune: disabled}}"
	for _, member := range []string{
		"ServiceAccount a {" + kept + ", imagePullSecrets: [{name: key}]}",
		"Ingress a {" + kept + ", spec: {tls: [{secretName: key}]}}",
		"Lamp a {" + kept + ", spec: {template: {spec: {containers: [{envFrom: [{secretRef: {name: key}}]}]}}}}",
	} {
		w := newFakeCluster(t)
		w.task("Service web", member, "Secret key").run().prunes("")
		w.task("Service web").run().prunes("", "shop/a was not pruned", "shop/a still refers to it")
	}
}

func TestKeepHoldersWithProtectedContents(t *testing.T) {
	for held, reason := range map[string]string{
		"Lamp team/a {metadata: {labels: {applyset.kubernetes.io/part-of: other}}}": "belongs to another set",
		"Lamp team/a {metadata: {annotations: {meta.helm.sh/release-name: web}}}":   "belongs to Helm",
		"Lamp team/a {metadata: {annotations: {helm.sh/resource-policy: keep}}}":    "is marked helm.sh/resource-policy: keep",
		"Lamp team/a {metadata: {labels: {olm.managed: 'true'}}}":                   "",
		"Lamp team/a": "",
	} {
		t.Run(held, func(t *testing.T) {
			w := newFakeCluster(t)
			w.task("Service a", "Namespace team", lampsCRD).run().prunes("")
			w.put(held)
			upgrade := w.task("Service a")
			upgrade.Allow = []string{"Namespace", "CustomResourceDefinition"}
			if reason == "" {
				upgrade.run().prunes("lamps.example.com team")
				return
			}
			reason = " was not pruned: it would take with it Lamp team/a, which " + reason
			upgrade.run().prunes("", "Namespace team"+reason, "lamps.example.com"+reason)
		})
	}
}

func TestKeepHoldersContentsForbidden(t *testing.T) {
	w := newFakeCluster(t)
	w.task("Service a", "Namespace team", lampsCRD).run().prunes("")
	w.put("Lamp team/a")
	w.listErrors["Lamp"] = errForbidden
	upgrade := w.task("Service a")
	upgrade.Allow = []string{"Namespace", "CustomResourceDefinition"}
	upgrade.run().prunes("",
		"to list Lamp.example.com in the namespace team", "to list Lamp.example.com across the cluster").writesNothing()
	clear(w.listErrors)
	upgrade.run().prunes("lamps.example.com team")
}

func TestKeepHoldersNamespaceWithClaim(t *testing.T) {
	w := newFakeCluster(t)
	w.task("Namespace shop", "Service a").run().prunes("")
	w.put("PersistentVolumeClaim data")
	removal := w.removal()
	removal.Allow = []string{"Namespace"}
	removal.run().prunes("a", "it would take with it PersistentVolumeClaim shop/data, which holds data")
	removal.Allow = append(removal.Allow, "PersistentVolumeClaim")
	if got := removal.run().prunes("shop"); !got.ParentChanged {
		t.Error("the parent went with its namespace, and that is not reported")
	}
}

func TestDeleteOneRechecksChangedMember(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*unstructured.Unstructured)
		stays  bool
	}{
		"marked":   {func(o *unstructured.Unstructured) { o.SetAnnotations(map[string]string{pruneAnnotation: "disabled"}) }, true},
		"released": {func(o *unstructured.Unstructured) { o.SetLabels(nil) }, true},
		"replaced": {func(o *unstructured.Unstructured) { o.SetUID("successor") }, true},
		"updated":  {func(o *unstructured.Unstructured) { o.Object["status"] = "new" }, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := newFakeCluster(t)
			w.task("Service a", "Service old").run().prunes("")
			got := w.task("Service a").at("delete Service shop/old", func() error {
				w.edit("Service old", c.change)
				return nil
			}).run()
			if c.stays {
				got.prunes("", "old was not pruned: it changed while the task ran")
			} else {
				got.prunes("old")
			}
		})
	}
}
