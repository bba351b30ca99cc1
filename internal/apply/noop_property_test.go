//go:build integration

package apply

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
	"kubeplay/tests/rig/testcluster"
)

var histories = flag.Int("histories", 6, "how many histories of each kind TestNoOpAgreesWithServer generates")

// gadgetCRD has each way in which a custom kind's lists and mappings can merge, and defaults inside them.
const gadgetCRD = `apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gadgets.GROUP},
spec: {group: GROUP, scope: Namespaced, names: {kind: Gadget, plural: gadgets}, versions: [{name: v1, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, properties: {status: {type: string}, spec: {type: object, properties: {
    size: {type: number, default: 2}, note: {type: string, nullable: true},
    free: {type: object, x-kubernetes-preserve-unknown-fields: true},
    tuning: {type: object, properties: {level: {type: integer, default: 1}}},
    selector: {type: object, x-kubernetes-map-type: atomic, additionalProperties: {type: string}},
    steps: {type: array, items: {type: string}},
    tags: {type: array, x-kubernetes-list-type: set, items: {type: string}},
    parts: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name, zone], items: {type: object, required: [name],
      properties: {name: {type: string}, zone: {type: string, default: east}, count: {type: integer}}}}}}}}}}]}`

// fullDefinitions are the definitions from which the test derives its variants.
var fullDefinitions = map[string]string{
	"Secret":    `apiVersion: v1, type: Opaque, data: {a: YQ==, b: Yg==}, stringData: {c: "", d: d}`,
	"ConfigMap": `apiVersion: v1, data: {a: "1", b: "", c: c}, binaryData: {d: YQ==}`,
	"Service": `apiVersion: v1, spec: {clusterIP: None, selector: {a: a, b: b}, ports: [
		{name: a, port: 53, targetPort: 53}, {name: b, port: 53, protocol: UDP}, {name: c, port: 80, targetPort: web}]}`,
	"PodDisruptionBudget": `apiVersion: policy/v1, spec: {maxUnavailable: 1, selector: {matchLabels: {a: a, b: b}}}`,
	"Deployment": `apiVersion: apps/v1, spec: {replicas: 0, paused: true, selector: {matchLabels: {a: a}},
		strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 25%}},
		template: {metadata: {labels: {a: a, b: b}}, spec: {nodeSelector: {a: a, b: b}, tolerations: [{key: a, value: a}, {key: b}],
			volumes: [{name: a, emptyDir: {}}, {name: b, configMap: {name: b, optional: true}}],
			containers: [{name: b, image: b, args: [a, b]}, {name: a, image: a, ports: [{containerPort: 1}, {containerPort: 2}],
				resources: {limits: {cpu: 0.5, memory: 1024Mi}, requests: {cpu: "0.1"}},
				env: [{name: A, value: a}, {name: B, valueFrom: {secretKeyRef: {name: b, key: b, optional: true}}}]}]}}}`,
	"Gadget": `apiVersion: GROUP/v1, status: a, spec: {size: 1.5, note: a, free: {a: {b: 1, c: [1, 2]}}, tuning: {level: 1},
		selector: {a: a, b: b}, steps: [a, b], tags: [a, b, c], parts: [{name: a, zone: west, count: 1}, {name: b, zone: east}]}`,
}

// writers are the ways in which the test writes an object.
var writers = []func() *Applier{
	func() *Applier { return &Applier{} },
	func() *Applier { return &Applier{PatchTypes: []types.PatchType{types.MergePatchType}, Strict: true} },
	func() *Applier { return &Applier{Strategy: ClientSide} },
	func() *Applier { return &Applier{Strategy: ServerSide, Manager: "one", ForceConflicts: true} },
	func() *Applier { return &Applier{Strategy: ServerSide, Manager: "kubectl"} },
}

// vary returns a copy of a value in which, on average, one in every odds parts is left out, emptied, reordered or changed.
func vary(random *rand.Rand, value any, odds int) any {
	isHit := func() bool { return random.IntN(odds) == 0 }
	switch value := value.(type) {
	case map[string]any:
		varied := map[string]any{}
		for _, field := range slices.Sorted(maps.Keys(value)) {
			if !isHit() {
				varied[field] = vary(random, value[field], odds)
			}
		}
		if isHit() {
			extra := [][2]any{{"$patch", "replace"}, {"$patch", "delete"}, {"extra", "x"}, {"extra", nil}}[random.IntN(4)]
			varied[extra[0].(string)] = extra[1]
			return []any{varied, varied, map[string]any{}, nil}[random.IntN(4)]
		}
		return varied
	case []any:
		varied := []any{}
		for _, item := range value {
			if !isHit() {
				varied = append(varied, vary(random, item, odds))
			}
		}
		if isHit() {
			slices.Reverse(varied)
			return []any{varied, varied, slices.Concat(varied, varied), []any{}, nil}[random.IntN(5)]
		}
		return varied
	}
	if isHit() {
		return []any{nil, "", "x", "1", int64(1), false}[random.IntN(6)]
	}
	return value
}

// history is a series of writes to one object by several writers.
type history struct {
	client *cluster.Client
	random *rand.Rand
	// full is the definition without its kind and name, which identity holds.
	full     map[string]any
	identity *unstructured.Unstructured
	// live is the object as the probes last read it, or nil if it has been written since.
	live *unstructured.Unstructured
}

// define returns the definition of the history's object with these fields.
func (h *history) define(fields any) *unstructured.Unstructured {
	content, _ := runtime.DeepCopyJSONValue(fields).(map[string]any)
	object := &unstructured.Unstructured{Object: content}
	object.SetGroupVersionKind(h.identity.GroupVersionKind())
	if _, isMapping := object.Object["metadata"].(map[string]any); !isMapping {
		delete(object.Object, "metadata")
	}
	object.SetNamespace(h.identity.GetNamespace())
	object.SetName(h.identity.GetName())
	return object
}

// applier returns one of the writers, ready for use.
func (h *history) applier(writer int) *Applier {
	a := writers[writer]()
	a.Client = h.client
	a.State = Present
	return a
}

// probe reports whether a write is judged locally to be a no-op. If so, the server's dry run must change nothing, and give neither
// an error nor a warning of an unknown field.
func (h *history) probe(t *testing.T, writer int, fields any) bool {
	t.Helper()
	a := h.applier(writer)
	batch := a.NewBatch([]*unstructured.Unstructured{h.define(fields)}, noHooks{})
	batch.prepare(t.Context(), func([]*Item) []*Item { return nil })
	it := batch.items[0]
	if h.live == nil {
		if err := a.read(t.Context(), it); err != nil || it.Live == nil {
			t.Fatalf("%v was not read: %v, %v, %v", it.Definition.Object, err, it.discoveryErr, it.unreadable)
		}
		h.live = it.Live
	}
	it.Live = h.live.DeepCopy()
	// With a cancelled context, only a local judgement succeeds.
	offline, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := a.update(offline, it, writeOptions{dryRun: true, skipNoOp: true}); err != nil {
		return false
	}
	log := &notice.Log{}
	after, err := a.update(notice.With(t.Context(), log), it, writeOptions{dryRun: true, precondition: true})
	switch {
	case apierrors.IsConflict(err) && !isOwnershipConflict(err): // A controller has written meanwhile.
		h.live = nil
		return h.probe(t, writer, fields)
	case err != nil || strings.Contains(fmt.Sprint(log.Warnings()), "unknown field"):
		t.Errorf("writer %d, %v: the server says %v, and warns of %v", writer, it.Definition.Object, err, log.Warnings())
	case a.differs(it, it.Live, after) || !reflect.DeepEqual(it.Live.Object["status"], after.Object["status"]):
		t.Errorf("writer %d, %v: the server changes it:\n%s", writer, it.Definition.Object, cmp.Diff(it.Live.Object, after.Object))
	}
	return true
}

// run makes the writes, and probes after each. It adds to skipped how many probes of each strategy were no-ops.
func (h *history) run(t *testing.T, first int, skipped map[Strategy]int) {
	t.Helper()
	fields := any(h.full)
	writer := first
	for step := range 6 {
		// The server rejects many variants, which does no harm.
		err := h.applier(writer).Run(t.Context(), []*unstructured.Unstructured{h.define(fields)})[0].Err
		if step == 0 && err != nil {
			t.Fatal(err)
		}
		h.live = nil
		// Many variants come out equal, and each is probed only once.
		seen := map[string]bool{}
		for _, probed := range []any{fields, h.full, vary(h.random, fields, 20), vary(h.random, fields, 60), vary(h.random, h.full, 8)} {
			for _, prober := range []int{writer, h.random.IntN(len(writers))} {
				key := fmt.Sprintf("%d %#v", prober, probed)
				if !seen[key] && h.probe(t, prober, probed) {
					skipped[writers[prober]().Strategy]++
				}
				seen[key] = true
			}
		}
		fields = vary(h.random, h.full, []int{6, 25, 1000}[h.random.IntN(3)])
		writer = h.random.IntN(len(writers))
	}
}

func TestNoOpAgreesWithServer(t *testing.T) {
	t.Parallel()
	client, err := cluster.NewPool().Connect(t.Context(), cluster.Options{KubeconfigPaths: []string{testcluster.Kubeconfig(t)}})
	if err != nil {
		t.Fatal(err)
	}
	namespace := testcluster.Namespace(t)
	withGroup := strings.NewReplacer("GROUP", namespace+".kubeplay.test", "\t", " ").Replace
	crd := []*unstructured.Unstructured{parse(t, withGroup(gadgetCRD))}
	if err := (&Applier{Client: client, State: Present}).Run(t.Context(), crd)[0].Err; err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { (&Applier{Client: client, State: Absent}).Run(context.Background(), crd) })
	for kind, definition := range fullDefinitions {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			full := parse(t, withGroup(definition)+", metadata: {labels: {a: a, b: b}, annotations: {a: a}}")
			skipped := map[Strategy]int{}
			for seed := range *histories {
				identity := parse(t, fmt.Sprintf("apiVersion: %s, kind: %s, metadata: {namespace: %s, name: seed-%d}",
					full.GetAPIVersion(), kind, namespace, seed))
				h := history{client: client, random: rand.New(rand.NewPCG(uint64(seed), 0)), full: full.Object, identity: identity}
				h.run(t, seed%len(writers), skipped)
			}
			t.Log("no-ops by strategy:", skipped)
			if skipped[Merge] == 0 || skipped[ClientSide] == 0 || (skipped[ServerSide] == 0) != (kind == "Gadget") {
				t.Errorf("no-ops by strategy: %v, want some of each, but no server-side apply of a custom kind", skipped)
			}
		})
	}
}
