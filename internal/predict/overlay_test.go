package predict

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"kubeplay/internal/base/nested"
	"kubeplay/internal/cluster"
	"kubeplay/internal/predict/journal"
)

var dryRun = []string{metav1.DryRunAll}

// connect returns the overlay of a client whose server has a path prefix, as Rancher's has. responses holds a status code and a
// YAML body for each "METHOD path". A body of "echo" returns the request's, and any other request gets a 404.
// The test fails if the server gets a write that is no dry run.
func connect(t *testing.T, responses map[string]response) *Overlay {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Method != http.MethodGet && !r.URL.Query().Has("dryRun") && !strings.Contains(string(body), "dryRun") {
			t.Errorf("the server got %s %s", r.Method, r.URL)
		}
		found, known := responses[r.Method+" "+strings.TrimPrefix(r.URL.Path, "/k8s/c-1")]
		if !known {
			found = response{http.StatusNotFound, "{apiVersion: v1, kind: Status, code: 404, reason: NotFound}"}
		}
		if found.body != "echo" {
			body, _ = json.Marshal(parse(t, found.body).Object)
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(found.code)
		_, _ = w.Write(body)
	}))
	t.Cleanup(server.Close)
	client, err := cluster.NewPool().Connect(t.Context(), cluster.Options{Host: server.URL + "/k8s/c-1", NoKubeconfig: true})
	if err != nil {
		t.Fatal(err)
	}
	Attach(t.Context(), client, journal.Open(journal.Input{Empty: true}))
	return Of(client)
}

type response struct {
	code int
	body string
}

func (o *Overlay) inShop(resource schema.GroupResource) dynamic.ResourceInterface {
	return o.client.Objects(cluster.Resource{GroupVersionResource: resource.WithVersion("v1"), Namespaced: true}, "shop")
}

func TestListMergesPredictions(t *testing.T) {
	o := connect(t, map[string]response{"GET /api/v1/namespaces/shop/pods": {http.StatusOK, `{apiVersion: v1, kind: PodList, items: [
		{metadata: {namespace: shop, name: deleted}}, {metadata: {namespace: shop, name: kept}},
		{metadata: {namespace: shop, name: owned, ownerReferences: [{uid: u1}]}}, {metadata: {namespace: shop, name: relabelled}}]}`}})
	o.Deleted(pods, parse(t, "{metadata: {namespace: shop, name: deleted}}"))
	o.Deleted(configMaps, parse(t, "{metadata: {namespace: shop, name: owner, uid: u1}}"))
	o.Updated(pods, parse(t, "{kind: Pod, metadata: {namespace: shop, name: relabelled}}"))
	o.Created(pods, parse(t, "{kind: Pod, metadata: {namespace: shop, name: added, labels: {app: web}}}"))
	o.Created(pods, parse(t, "{kind: Pod, metadata: {namespace: shop, name: placed, labels: {app: web}}, spec: {nodeName: a}}"))
	o.Created(pods, parse(t, "{kind: Pod, metadata: {namespace: other, name: elsewhere, labels: {app: web}}}"))

	list, err := o.inShop(pods).List(t.Context(), metav1.ListOptions{LabelSelector: "app=web", FieldSelector: "spec.nodeName!=a"})
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, item := range list.Items {
		names = append(names, item.GetName())
	}
	if want := []string{"added", "kept"}; !slices.Equal(names, want) {
		t.Errorf("got %v, want %v", names, want)
	}
}

func TestDryRunInNewNamespace(t *testing.T) {
	const standIn = "POST /api/v1/namespaces/default/configmaps"
	status := func(code int, fields string) response {
		return response{code, "{apiVersion: v1, kind: Status, status: Failure, " + fields + "}"}
	}
	for name, c := range map[string]struct {
		standIn response
		invalid bool
	}{
		"accepted":   {standIn: response{http.StatusCreated, "echo"}},
		"invalid":    {standIn: status(422, "code: 422, reason: Invalid"), invalid: true},
		"forbidden":  {standIn: status(403, "code: 403, reason: Forbidden")},
		"name taken": {standIn: status(409, "code: 409, reason: AlreadyExists")},
		"a policy keeps objects out of default": {
			standIn: status(422, `code: 422, reason: Invalid, message: "ValidatingAdmissionPolicy 'a' with binding 'b' denied request"`),
		},
	} {
		t.Run(name, func(t *testing.T) {
			o := connect(t, map[string]response{standIn: c.standIn})
			o.Created(namespaces, parse(t, "{metadata: {name: shop}}"))
			object := parse(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: web}}")
			got, err := o.inShop(configMaps).Create(t.Context(), object, metav1.CreateOptions{DryRun: dryRun})
			switch {
			case c.invalid != apierrors.IsInvalid(err) || !c.invalid && err != nil:
				t.Errorf("got %v, want an error: %t", err, c.invalid)
			case err == nil && (got.GetNamespace() != "shop" || got.GetUID() == ""):
				t.Errorf("got %v, want it in shop and with a UID", got)
			case o.Changes(configMaps, "shop", "web"):
				t.Error("a dry run predicted its object")
			}
		})
	}
}

func TestDryRunOfAggregatedKindGoesToNoOtherNamespace(t *testing.T) {
	rejected := response{422, "{apiVersion: v1, kind: Status, status: Failure, code: 422, reason: Invalid}"}
	o := connect(t, map[string]response{"POST /apis/shop.test/v1/namespaces/default/backups": rejected})
	o.Created(namespaces, parse(t, "{metadata: {name: shop}}"))
	object := parse(t, "{apiVersion: shop.test/v1, kind: Backup, metadata: {name: web}}")
	if _, err := o.inShop(backups).Create(t.Context(), object, metav1.CreateOptions{DryRun: dryRun}); err != nil {
		t.Errorf("got %v, want no request to the namespace default", err)
	}
}

func TestDryRunPatchOfPredictedObject(t *testing.T) {
	o := connect(t, map[string]response{"POST /api/v1/namespaces/shop/configmaps": {http.StatusCreated, "echo"}})
	o.Created(configMaps, parse(t, "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: web}, data: {a: '1'}}"))
	for patchType, patch := range map[types.PatchType]string{
		types.MergePatchType:          `{"data": {"b": "2"}}`,
		types.StrategicMergePatchType: `{"data": {"b": "2"}}`,
		types.JSONPatchType:           `[{"op": "add", "path": "/data/b", "value": "2"}]`,
		types.ApplyPatchType:          `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "web"}, "data": {"b": "2"}}`,
	} {
		options := metav1.PatchOptions{DryRun: dryRun, FieldManager: "ci"}
		got, err := o.inShop(configMaps).Patch(t.Context(), "web", patchType, []byte(patch), options)
		if err != nil || nested.Text(got.Object, "data", "a")+nested.Text(got.Object, "data", "b") != "12" {
			t.Errorf("%s: got %v and %v, want both keys", patchType, got, err)
		}
	}
}

func TestMayAffect(t *testing.T) {
	for name, c := range map[string]struct {
		changed, asked schema.GroupResource
		namespace      string
		want           bool
	}{
		"a workload's pods":            {deployments, pods, "shop", true},
		"pods in any namespace":        {deployments, pods, "", true},
		"pods in another namespace":    {deployments, pods, "other", false},
		"a workload and a ConfigMap":   {deployments, configMaps, "shop", false},
		"an operator's CRDs":           {deployments, crds, "", true},
		"a custom resource's anything": {backups, secrets, "other", true},
		"a ConfigMap and pods":         {configMaps, pods, "shop", false},
	} {
		o := connect(t, nil)
		o.Created(c.changed, parse(t, "{metadata: {namespace: shop, name: web}}"))
		if got := o.MayAffect(c.asked, c.namespace); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestCheckImmutable(t *testing.T) {
	const deployment = "{apiVersion: apps/v1, kind: Deployment, spec: {selector: %s}}"
	for _, c := range []struct {
		before, after string
		rejected      bool
	}{
		{strings.Replace(deployment, "%s", "a", 1), strings.Replace(deployment, "%s", "b", 1), true},
		{"{apiVersion: v1, kind: Secret, type: Opaque}", "{apiVersion: v1, kind: Secret}", false},
		{"{apiVersion: v1, kind: ConfigMap, data: {a: b}}", "{apiVersion: v1, kind: ConfigMap, data: {a: c}}", false},
		{"{apiVersion: v1, kind: ConfigMap, immutable: true, data: {a: b}}", "{apiVersion: v1, kind: ConfigMap, data: {a: c}}", true},
	} {
		if err := checkImmutable(parse(t, c.before), parse(t, c.after), true); apierrors.IsInvalid(err) != c.rejected {
			t.Errorf("%s to %s: got %v", c.before, c.after, err)
		}
	}
}

func TestDeleteCoversChainOfPredictedOwners(t *testing.T) {
	o := connect(t, nil)
	first := parse(t, "{kind: ConfigMap, metadata: {namespace: shop, name: first, uid: u1, ownerReferences: [{uid: u3}]}}")
	o.Created(configMaps, first)
	for _, metadata := range []string{
		"name: second, uid: u2, ownerReferences: [{uid: u1}]",
		"name: third, uid: u3, ownerReferences: [{uid: u2}]",
		"name: shared, uid: u4, ownerReferences: [{uid: u2}, {uid: u9}]",
	} {
		o.Created(configMaps, parse(t, "{kind: ConfigMap, metadata: {namespace: shop, "+metadata+"}}"))
	}
	o.Deleted(configMaps, first)
	for name, wantGone := range map[string]bool{"second": true, "third": true, "shared": false} {
		_, err := o.inShop(configMaps).Get(t.Context(), name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) != wantGone {
			t.Errorf("%s: got the error %v", name, err)
		}
	}
}
