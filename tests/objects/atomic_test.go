//go:build integration

package objects

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testfaults"
)

const (
	webDeployment = "deployments.v1.apps/web"
	crds          = "customresourcedefinitions.v1.apiextensions.k8s.io"
)

// configMap returns the definition of a ConfigMap with this data.
func configMap(name, data string) string {
	return fmt.Sprintf("{kind: ConfigMap, metadata: {name: %s}, data: {%s}}", name, data)
}

// service returns the definition of a Service with this spec.
func service(name, spec string) string {
	return fmt.Sprintf("{kind: Service, metadata: {name: %s}, spec: {selector: {app: web}, %s}}", name, spec)
}

// deployment returns the definition of a Deployment that has no pods, and so is ready at once.
func deployment(containers string) string {
	return `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 0, selector: {matchLabels: {app: web}},
		template: {metadata: {labels: {app: web}}, spec: {containers: [` + containers + `]}}}}`
}

// lampCRD returns the definition of a CRD with these versions, in a group that is named after the namespace.
func (r release) lampCRD(versions string) string {
	r.t.Cleanup(func() {
		_ = r.objects(crds).Delete(e2e.Context(), "lamps."+r.namespace+".test", metav1.DeleteOptions{})
	})
	return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: lamps.NS.test},
		spec: {group: NS.test, scope: Namespaced, names: {kind: Lamp, plural: lamps}, versions: [` + versions + `]}}`
}

// lampVersion returns a CRD's version whose spec has this one field.
func lampVersion(name string, storage bool, field string) string {
	return fmt.Sprintf(`{name: %s, served: true, storage: %t, schema: {openAPIV3Schema: {type: object, properties:
		{spec: {type: object, properties: {%s: {type: string}}}}}}}`, name, storage, field)
}

// This covers a container that the failed release added (helm/helm#13346), a Service whose type it changed (helm/helm#3675),
// the objects that it created (helm/helm#5143), and a second attempt, which must fail as the first did (helm/helm#9373).
func TestAtomicRestoresContentAndOwners(t *testing.T) {
	eachApply(t, func(r release) {
		paths := []string{webDeployment, "services/web", "configmaps/settings", "configmaps/new", "configmaps/same", "secrets/login"}
		good := []string{
			configMap("settings", "kept: a, changed: a, dropped: a"),
			configMap("same", "a: a"),
			"{kind: Secret, metadata: {name: login}, stringData: {password: dummy-old}}",
			service("web", "ports: [{name: a, port: 53, protocol: TCP}, {name: b, port: 53, protocol: UDP}]"),
			deployment("{name: web, image: old, env: [{name: A, value: a}, {name: B, value: b}]}"),
		}
		bad := []string{
			configMap("settings", "kept: a, changed: b, added: b"),
			configMap("same", "a: a"),
			configMap("new", "a: a"),
			"{kind: Secret, metadata: {name: login, labels: {new: label}}, stringData: {password: dummy-new}}",
			service("web", "type: NodePort, ports: [{name: c, port: 54, protocol: UDP}]"),
			deployment("{name: proxy, image: proxy}, {name: web, image: new, env: [{name: B, value: c}]}"),
			rejected,
			configMap("unreached", "a: a"),
		}
		r.pass(good...)
		before := r.state(paths...)
		for range 2 {
			result := r.run(bad...)
			r.wantFailure(result, "login new settings web web", "", `"Not_A_Name" is invalid`, "The task was rolled back.",
				"Deleted: ConfigMap NS/new")
			e2e.WantNoText(r.t, result.Msg, "Already written", "someone else")
			r.wantState(before, paths...)
		}
		r.wantUnchanged(good...)
	}, "merge", "replace")
}

func TestAtomicRestoresOwnersAfterTakeover(t *testing.T) {
	eachApply(t, func(r release) {
		first := r
		first.options = strategies["client-side"]
		first.pass(configMap("settings", "a: a, b: b"), configMap("forced", "a: a"))
		r.patch("configmaps/forced", types.MergePatchType, "data: {theirs: a}")
		before := r.state("configmaps/settings", "configmaps/forced")

		r.options = strings.Replace(r.options, "shop}", "shop, force_conflicts: true}", 1)
		result := r.run(configMap("settings", "a: c, b: b"), configMap("forced", "a: a, theirs: ours"), rejected)
		r.wantFailure(result, "forced settings", "")
		r.wantState(before, "configmaps/settings", "configmaps/forced")
	})
}

func TestAtomicKeepsWhatOthersChanged(t *testing.T) {
	eachApply(t, func(r release) {
		r.pass(deployment("{name: web, image: old}"), configMap("settings", "a: old, b: old"), configMap("replaced", "a: old"))
		meanwhile := r.before("configmaps/replaced", func() {
			r.patch(webDeployment, types.MergePatchType, "spec: {replicas: 1}", "scale")
			r.patch(webDeployment, types.StrategicMergePatchType, `spec: {minReadySeconds: 1, template: {spec:
				{nodeSelector: {no: node}, containers: [{name: injected, image: theirs}]}}}`)
			r.patch("configmaps/settings", types.MergePatchType, "data: {b: theirs, c: theirs}")
		})
		result := meanwhile.with("wait_for: [create], wait_timeout: 1").run(
			deployment("{name: web, image: new}"), configMap("settings", "a: new, b: new"), configMap("replaced", "a: new"), rejected)
		r.wantFailure(result, "replaced settings web", "", "Left as someone else has set it since: ConfigMap NS/settings: data.b")
		r.wantField("configmaps/settings", "data", `{"a":"old","b":"theirs","c":"theirs"}`)
		r.wantField(webDeployment, "spec.replicas", "1")
		state, _ := json.Marshal(r.state(webDeployment))
		e2e.WantText(r.t, string(state), `"image":"old"`, `"image":"theirs"`, `"f:replicas":{}`)
		e2e.WantNoText(r.t, string(state), "new")
		if owners := strings.Count(string(state), `"f:replicas"`); owners != 1 {
			r.t.Errorf("the replica count has %d owners, want only the one that scaled: %s", owners, state)
		}
	})
}

// The rollback deletes a new autoscaler, so it must take that one's work back too.
func TestAtomicTakesBackScalingByNewAutoscaler(t *testing.T) {
	eachApply(t, func(r release) {
		const autoscaler = `{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: web},
			spec: {maxReplicas: 1, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}`
		good := deployment("{name: web, image: old}")
		r.pass(good)
		before := r.state(webDeployment)
		for _, next := range []string{good, deployment("{name: web, image: new}")} {
			scaled := r.before("configmaps", func() { r.patch(webDeployment, types.MergePatchType, "spec: {replicas: 1}", "scale") })
			r.wantFailure(scaled.run(next, autoscaler, rejected), "web web", "", "The task was rolled back.", "Restored: Deployment NS/web")
			r.wantState(before, webDeployment)
		}
	})
}

func TestAtomicKeepsClaimsOfScaledStatefulSet(t *testing.T) {
	eachApply(t, func(r release) {
		const path = "statefulsets.v1.apps/db"
		set := func(replicas int, image string) string {
			return fmt.Sprintf(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {replicas: %d,
				selector: {matchLabels: {app: db}}, template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: %s}]}},
				persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}, volumeClaimTemplates: [{metadata: {name: data},
				spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}`, replicas, image)
		}
		r.pass(set(0, "old"))
		result := r.with("wait_timeout: 0").run(set(1, "new"))
		r.wantFailure(result, "", "db", "Restored, but not its replica count: StatefulSet NS/db: going back from 1 to 0 would delete")
		r.wantField(path, "spec.replicas", "1")
		state, _ := json.Marshal(r.state(path))
		e2e.WantNoText(r.t, string(state), "new")
	})
}

// A workload that the task has not written may break on its new settings.
func TestAtomicWaitsForUnchangedObjects(t *testing.T) {
	eachApply(t, func(r release) {
		web := deployment("{name: web, image: old}")
		r.pass(web, configMap("settings", "a: old"))
		broken := r.before("configmaps/settings", func() { r.patch(webDeployment, types.MergePatchType, "spec: {replicas: 1}", "scale") })
		// The goal holds all the time, so it must not stand in for the Deployment's readiness.
		result := broken.with("wait_for: [create], wait_timeout: 0").run(web, configMap("settings", "a: new"), rejected)
		r.wantFailure(result, "settings", "", "the old state is not ready", `Not ready: "Deployment" "web"`)
	})
}

// A rollback must not delete an object that the task did not create (helm/helm#6407).
func TestAtomicNeverDeletesWhatOthersCreated(t *testing.T) {
	eachApply(t, func(r release) {
		create := func() {
			r.patch("configmaps/raced", types.ApplyPatchType,
				"{apiVersion: v1, kind: ConfigMap, metadata: {name: raced}, data: {theirs: a}}")
		}
		raced := r.before("configmaps", create).run(configMap("raced", "ours: a"), rejected)
		r.wantFailure(raced, "raced", "", "Restored: ConfigMap NS/raced")
		r.wantField("configmaps/raced", "data", `{"theirs":"a"}`)

		replace := func() {
			testfaults.Must(r.t, r.objects("configmaps").Delete(r.t.Context(), "raced", metav1.DeleteOptions{}))
			create()
		}
		testfaults.Must(r.t, r.objects("configmaps").Delete(r.t.Context(), "raced", metav1.DeleteOptions{}))
		result := r.before("services", replace).run(configMap("raced", "ours: a"), service("Invalid", "type: None"))
		r.wantFailure(result, "", "", "Deleted or replaced by someone else: ConfigMap NS/raced")
		r.wantField("configmaps/raced", "data", `{"theirs":"a"}`)
	})
}

func TestAtomicKeepsWhatPruningWould(t *testing.T) {
	eachApply(t, func(r release) {
		r.t.Cleanup(func() { _ = r.objects("namespaces").Delete(e2e.Context(), r.namespace+"-new", metav1.DeleteOptions{}) })
		useConfig := func() {
			r.patch("pods/user", types.ApplyPatchType, `{apiVersion: v1, kind: Pod, metadata: {name: user}, spec: {nodeSelector: {no: node},
				containers: [{name: a, image: a, envFrom: [{configMapRef: {name: used}}]}]}}`)
		}
		allowsAll := "prune: {set: shop, allow: [Namespace, CustomResourceDefinition, PersistentVolumeClaim]}"
		result := r.before("services", useConfig).with(allowsAll).run(
			"{kind: Namespace, metadata: {name: NS-new}}",
			r.lampCRD(lampVersion("v1", true, "colour")),
			"{apiVersion: NS.test/v1, kind: Lamp, metadata: {name: desk}}",
			`{kind: PersistentVolumeClaim, metadata: {name: data},
				spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1}}}}`,
			"{kind: ConfigMap, metadata: {name: marked, annotations: {helm.sh/resource-policy: keep}}}",
			configMap("used", ""),
			configMap("unused", ""),
			service("Invalid", "type: None"),
		)
		r.wantFailure(result, "desk unused", "NS-new data lamps.NS.test marked used", "The task was rolled back.",
			"Kept: PersistentVolumeClaim NS/data: what it holds would be lost\n",
			"Kept: ConfigMap NS/used: Pod NS/user still refers to it\n",
			"Kept: ConfigMap NS/marked: it is marked helm.sh/resource-policy: keep")
		r.wantMembers("ConfigMap/NS/marked ConfigMap/NS/used CustomResourceDefinition.apiextensions.k8s.io//lamps.NS.test " +
			"Namespace//NS-new PersistentVolumeClaim/NS/data")
		for _, path := range []string{"namespaces/NS-new", crds + "/lamps.NS.test", "persistentvolumeclaims/data", "configmaps/marked"} {
			if object := r.get(path); object == nil || object.GetDeletionTimestamp() != nil {
				r.t.Errorf("%s was deleted", path)
			}
		}
	})
}

// wantMembers expects the record of the set shop to be unlocked, and to hold exactly these members with no flags.
func (r release) wantMembers(want string) {
	r.t.Helper()
	encoded, _, _ := unstructured.NestedString(r.get("secrets/shop").Object, "data", "record.json.gz")
	packed, _ := base64.StdEncoding.DecodeString(encoded)
	text, err := gzip.NewReader(bytes.NewReader(packed))
	testfaults.Must(r.t, err)
	var record map[string]map[string]map[string]any
	testfaults.Must(r.t, json.NewDecoder(text).Decode(&record))
	got := strings.ReplaceAll(strings.Join(slices.Sorted(maps.Keys(record["members"])), " "), r.namespace, "NS")
	if got != want || len(record) != 1 || strings.Contains(fmt.Sprint(record), "true") {
		r.t.Errorf("the set's record is %v, want only the members %s", record, want)
	}
}

func TestAtomicLeavesSetAsItWas(t *testing.T) {
	eachApply(t, func(r release) {
		set := r.with("prune: {set: shop}")
		first := set.run(configMap("new", ""), rejected)
		r.wantFailure(first, "new", "", "Nothing was pruned.")
		if r.get("secrets/shop") != nil || first.Changed {
			r.t.Errorf("a failed first release left its parent, or reported a change: %+v", first)
		}

		paths := []string{"configmaps/stays", "configmaps/dropped", "configmaps/outsider", "configmaps/new"}
		good := []string{configMap("stays", "a: old"), configMap("dropped", "a: old")}
		set.pass(good...)
		r.pass(configMap("outsider", "a: old"))
		before := r.state(paths...)
		result := set.run(
			configMap("stays", "a: new"), configMap("outsider", "a: old"), configMap("new", ""), rejected, configMap("late", ""))
		r.wantFailure(result, "new outsider stays", "")
		r.wantState(before, paths...)
		r.wantMembers("ConfigMap/NS/dropped ConfigMap/NS/stays")

		version := r.get("secrets/shop").GetResourceVersion()
		set.wantUnchanged(good...)
		if r.get("secrets/shop").GetResourceVersion() != version {
			r.t.Error("the last good definitions wrote to the parent")
		}
		if pruned := r.namesOf(set.pass(good[0]).Pruned); pruned != "dropped" {
			r.t.Errorf("a later release pruned %q, want dropped", pruned)
		}
	})
}

// One object that cannot go back must not stop the others (helm/helm#11359, helm/helm#9207).
func TestAtomicReportsFailedRollback(t *testing.T) {
	eachApply(t, func(r release) {
		r.pass(configMap("frozen", "a: old"), configMap("first", "a: old"), configMap("last", "a: old"))
		frozen := "{kind: ConfigMap, metadata: {name: frozen}, immutable: true, data: {a: new}}"
		stuck := "{kind: ServiceAccount, metadata: {name: stuck, finalizers: [example.com/hold]}}"
		result := r.with("wait_timeout: 1").run(configMap("first", "a: new"), frozen, configMap("last", "a: new"), stuck, rejected)
		r.patch("serviceaccounts/stuck", types.MergePatchType, "metadata: {finalizers: null}")
		r.wantFailure(result, "first last", "frozen stuck", `"Not_A_Name" is invalid`, "The rollback failed.",
			"Restored: ConfigMap NS/first, ConfigMap NS/last", "Not rolled back: ConfigMap NS/frozen: ", "field is immutable",
			"Still being deleted: ServiceAccount NS/stuck: ", "example.com/hold")
		r.wantField("configmaps/first", "data.a", `"old"`)
	})
}

func TestAtomicRestoresFieldsThatNewCRDDropped(t *testing.T) {
	eachApply(t, func(r release) {
		lamp := func(version, name, spec string) string {
			return fmt.Sprintf("{apiVersion: NS.test/%s, kind: Lamp, metadata: {name: %s}, spec: {%s}}", version, name, spec)
		}
		paths := []string{crds + "/lamps.NS.test", "lamps.v1.NS.test/desk", "lamps.v1.NS.test/new"}
		good := []string{r.lampCRD(lampVersion("v1", true, "colour")), lamp("v1", "desk", "colour: red")}
		r.pass(good...)
		before := r.state(paths...)
		// The wait gives the new schema time to take effect.
		result := r.with("wait_timeout: 1, wait_for: ['jsonpath={.never}']").run(
			r.lampCRD(lampVersion("v1", true, "color")+", "+lampVersion("v2", false, "color")),
			lamp("v2", "new", "color: red"), lamp("v1", "desk", "color: blue"))
		r.wantFailure(result, "desk lamps.NS.test new", "", "Timed out waiting", "The task was rolled back.")
		r.wantState(before, paths...)
		r.wantUnchanged(good...)
	})
}

func TestAtomicRemovesObstaclesFirst(t *testing.T) {
	eachApply(t, func(r release) {
		good := []string{configMap("settings", "a: old"), service("old", "type: NodePort, ports: [{port: 80}]")}
		r.pass(good...)
		ports, _, _ := unstructured.NestedSlice(r.get("services/old").Object, "spec", "ports")
		nodePort := ports[0].(map[string]any)["nodePort"]
		before := r.state("configmaps/settings", "services/old")
		// This webhook has no server, so it rejects every update of a ConfigMap in the namespace.
		webhook := `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: NS}, webhooks: [{
			name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {namespace: NS, name: none}},
			namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NS}},
			rules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [configmaps]}]}]}`
		result := r.with("wait_timeout: 1, wait_for: ['jsonpath={.never}']").run(
			configMap("settings", "a: new"),
			service("old", "type: ClusterIP, ports: [{port: 81}]"),
			service("new", fmt.Sprintf("type: NodePort, ports: [{port: 80, nodePort: %v}]", nodePort)),
			webhook,
		)
		r.wantFailure(result, "NS new old settings", "", "The task was rolled back.")
		r.wantState(before, "configmaps/settings", "services/old", "services/new")
	})
}

func TestAtomicPredictsRollback(t *testing.T) {
	eachApply(t, func(r release) {
		r.pass(configMap("settings", "a: old"))
		version := r.get("configmaps/settings").GetResourceVersion()
		e2e.Play{Args: []string{"--check", "--diff"}, Vars: map[string]any{"ns": r.namespace}, Text: `
- hosts: localhost
  gather_facts: false
  module_defaults:
    kubernetes.core.k8s: {namespace: "{{ ns }}", atomic: true, ` + r.options + `}
  tasks:
    - kubernetes.core.k8s: {definition: [` + configMap("settings", "a: new") + ", " + configMap("new", "") + ", " + rejected + `]}
      register: r
      failed_when: r.changes != [] or r.rolled_back | length != 2 or 'A real run would roll back' not in r.msg
    - kubernetes.core.k8s: {definition: [` + configMap("settings", "a: new") + ", " + configMap("new", "") + `]}
      register: r
      failed_when: r is failed or r.changes | map(attribute='action') | list != ['update', 'create'] or r.rolled_back != []
`}.Pass(r.t)
		if r.get("configmaps/settings").GetResourceVersion() != version || r.get("configmaps/new") != nil {
			r.t.Error("--check wrote to the cluster")
		}
	})
}
