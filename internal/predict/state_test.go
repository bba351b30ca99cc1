package predict

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"kubeplay/internal/predict/journal"
)

var (
	pods        = schema.GroupResource{Resource: "pods"}
	deployments = schema.GroupResource{Group: "apps", Resource: "deployments"}
	backups     = schema.GroupResource{Group: "shop.test", Resource: "backups"}
)

func parse(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	object, err := decodeObject(data)
	if err != nil {
		t.Fatal(err)
	}
	return object
}

func TestStateAfterRecords(t *testing.T) {
	web := key{resource: configMaps, namespace: "shop", name: "web"}
	nightly := key{resource: backups, namespace: "shop", name: "nightly.1"}
	type step struct {
		k    key
		what verb
	}
	for name, c := range map[string]struct {
		steps                    []step
		of                       key
		exists, isNew, hidesLive bool
	}{
		"updated":               {steps: []step{{web, updated}}, of: web, exists: true},
		"created, then updated": {steps: []step{{web, created}, {web, updated}}, of: web, exists: true, isNew: true},
		"deleted":               {steps: []step{{web, updated}, {web, deleted}}, of: web, hidesLive: true},
		"recreated":             {steps: []step{{web, deleted}, {web, created}}, of: web, exists: true, isNew: true, hidesLive: true},
		"in a recreated namespace": {
			steps: []step{{web, created}, {web.namespaceKey(), deleted}, {web.namespaceKey(), created}}, of: web, hidesLive: true,
		},
		"of a deleted CRD":   {steps: []step{{nightly, created}, {nightly.crdKey(), deleted}}, of: nightly, hidesLive: true},
		"next to such a CRD": {steps: []step{{web, updated}, {nightly.crdKey(), deleted}}, of: web, exists: true},
	} {
		t.Run(name, func(t *testing.T) {
			var records []journal.Record
			for _, s := range c.steps {
				records = append(records, newRecord(s.k, s.what, parse(t, "{metadata: {}}")))
			}
			s := newState(records)
			p, _ := s.get(c.of)
			if (p.object != nil) != c.exists || p.isNew != c.isNew || s.hidesLive(c.of) != c.hidesLive {
				t.Errorf("got %+v, which hides the live object: %t", p, s.hidesLive(c.of))
			}
		})
	}
}

func TestNewRecordKeepsValuesOfSecretApart(t *testing.T) {
	secret := parse(t, "{metadata: {annotations: {copy: hunter2}}, data: {a: hunter2}, stringData: {b: hunter2}}")
	record := newRecord(key{resource: secrets, namespace: "shop", name: "db"}, created, secret)
	if strings.Contains(string(record.Value), "hunter2") || strings.Count(string(record.Secret), "hunter2") != 3 {
		t.Errorf("got the value %s and the secret part %s", record.Value, record.Secret)
	}
}

func TestParsePath(t *testing.T) {
	for path, want := range map[string]call{
		"/version":                            {},
		"/apis":                               {root: "apis"},
		"/api/v1/namespaces/shop":             {root: "api", version: "v1", key: key{resource: namespaces, name: "shop"}},
		"/api/v1/namespaces/shop/finalize":    {root: "api", version: "v1", key: key{namespaces, "", "shop"}, subresource: "finalize"},
		"/api/v1/namespaces/status/pods":      {root: "api", version: "v1", key: key{resource: pods, namespace: "status"}},
		"/api/v1/namespaces/a/pods/b/proxy/c": {root: "api", version: "v1", key: key{pods, "a", "b"}, subresource: "proxy/c"},
		"/apis/apps/v1/deployments":           {root: "apis", version: "v1", key: key{resource: deployments}},
	} {
		var got call
		got.parsePath(path)
		if got.key != want.key || got.root != want.root || got.version != want.version || got.subresource != want.subresource {
			t.Errorf("%s: got %+v, want %+v", path, got, want)
		}
	}
}
