package predict

import (
	"errors"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestMayAffectSoFar(t *testing.T) {
	o := connect(t, nil)
	before := o.MayAffectSoFar()
	o.Created(deployments, parse(t, "{metadata: {namespace: shop, name: web}}"))
	if before(crds, "") || !o.MayAffectSoFar()(crds, "") {
		t.Error("a change must count only for the functions that are made after it")
	}
}

func TestMayLift(t *testing.T) {
	webhooks := schema.GroupResource{Group: "admissionregistration.k8s.io", Resource: "validatingwebhookconfigurations"}
	classes := schema.GroupResource{Group: "storage.k8s.io", Resource: "storageclasses"}
	const quota, webhook = "exceeded quota: small", "failed calling webhook"
	for name, c := range map[string]struct {
		changed              schema.GroupResource
		what                 verb
		namespace, rejection string
		want                 bool
	}{
		"a deletion frees a quota":        {configMaps, deleted, "shop", quota, true},
		"an update does not":              {configMaps, updated, "shop", quota, false},
		"a deletion in another namespace": {configMaps, deleted, "other", quota, false},
		"a deletion of another kind":      {secrets, deleted, "shop", quota, false},
		"a deleted webhook":               {webhooks, deleted, "", webhook, true},
		"a new webhook":                   {webhooks, created, "", webhook, false},
		"a deleted webhook and a quota":   {webhooks, deleted, "", quota, false},
		"a relabelled namespace":          {namespaces, updated, "", webhook, true},
		"a new namespace":                 {namespaces, created, "", webhook, false},
		"a StorageClass and a resize":     {classes, updated, "", "the storageclass that provisions the pvc must support resize", true},
		"a StorageClass and a quota":      {classes, updated, "", quota, false},
	} {
		o := connect(t, nil)
		o.isActive()
		o.record(c.changed, c.what, parse(t, "{metadata: {name: shop, namespace: '"+c.namespace+"'}}"))
		if got := o.MayLift(errors.New(c.rejection), configMaps, "shop"); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
