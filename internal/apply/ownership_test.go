package apply

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

func TestTransferFields(t *testing.T) {
	const entry = "apiVersion: v1, fieldsType: FieldsV1"
	live := parse(t, `metadata: {resourceVersion: '7', managedFields: [
		{manager: kubeplay, operation: Update, `+entry+`, fieldsV1: {"f:keep": {}, "f:transfer": {}, "f:drop": {}}},
		{manager: other, operation: Update, `+entry+`, fieldsV1: {"f:transfer": {}}},
		{manager: deployer, operation: Apply, `+entry+`, fieldsV1: {"f:own": {}}}]}`)
	decisions := map[string]ownership{".keep": keepOwner, ".transfer": transferOwner, ".drop": dropOwner}
	patch, err := transferFields(live, []string{"kubeplay"}, "deployer", func(path fieldpath.Path) ownership {
		return decisions[path.String()]
	})
	if err != nil {
		t.Fatal(err)
	}
	var operations []struct{ Value json.RawMessage }
	if err := json.Unmarshal(patch, &operations); err != nil || len(operations) != 2 || string(operations[1].Value) != `"7"` {
		t.Fatalf("want a patch with a resourceVersion precondition, got %s, %v", patch, err)
	}
	var entries []metav1.ManagedFieldsEntry
	if err := json.Unmarshal(operations[0].Value, &entries); err != nil {
		t.Fatal(err)
	}
	got := map[string]string{}
	for _, entry := range entries {
		got[entry.Manager] = strings.ReplaceAll(fieldSet(entry).String(), "\n", " ")
	}
	want := map[string]string{"kubeplay": ".keep", "other": ".transfer", "deployer": ".own .transfer"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("want (-), got (+):\n%s", diff)
	}
}

func TestRemovePath(t *testing.T) {
	const given = "ports: [{port: 53, name: a}, {port: 53, protocol: UDP}]"
	port := func(protocol string) any { return fieldpath.KeyByFields("port", 53, "protocol", protocol) }
	for name, c := range map[string]struct {
		path []any
		want string
	}{
		"a field":                  {[]any{"ports"}, ""},
		"an item by its key":       {[]any{"ports", port("UDP")}, "ports: [{port: 53, name: a}]"},
		"an item by a default key": {[]any{"ports", port("TCP")}, "ports: [{port: 53, protocol: UDP}]"},
		"a field of an item":       {[]any{"ports", port("TCP"), "name"}, "ports: [{port: 53}, {port: 53, protocol: UDP}]"},
		"a missing item":           {[]any{"ports", port("SCTP")}, given},
	} {
		t.Run(name, func(t *testing.T) {
			object := parse(t, given).Object
			path := fieldpath.MakePathOrDie(c.path...)
			if found := hasPath(object, path); found != (c.want != given) {
				t.Errorf("hasPath returned %v", found)
			}
			removePath(object, path)
			wantFields(t, object, c.want)
		})
	}
}

func TestTakeoverDecide(t *testing.T) {
	web := fieldpath.KeyByFields("name", "web")
	move := &takeover{
		previous: parse(t, "containers: [{name: web, image: a, probe: {path: /}}]").Object,
		moved:    fieldpath.NewSet(fieldpath.MakePathOrDie("containers", web, "image")),
	}
	for name, c := range map[string]struct {
		path []any
		want ownership
	}{
		"a field that moves":             {[]any{"containers", web, "image"}, transferOwner},
		"an applied field that stays":    {[]any{"containers", web, "probe", "path"}, keepOwner},
		"a default in an applied item":   {[]any{"containers", web, "probe", "timeout"}, dropOwner},
		"an item that was never applied": {[]any{"containers", web, "env", fieldpath.KeyByFields("name", "A"), "value"}, keepOwner},
		"a default outside any list":     {[]any{"replicas"}, keepOwner},
	} {
		t.Run(name, func(t *testing.T) {
			if got := move.decide(fieldpath.MakePathOrDie(c.path...)); got != c.want {
				t.Errorf("got %v, want %v", got, c.want)
			}
		})
	}
}
