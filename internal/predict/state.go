package predict

import (
	"encoding/json"
	"maps"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"kubeplay/internal/base/nested"
	"kubeplay/internal/predict/journal"
)

var (
	namespaces      = schema.GroupResource{Resource: "namespaces"}
	configMaps      = schema.GroupResource{Resource: "configmaps"}
	secrets         = schema.GroupResource{Resource: "secrets"}
	services        = schema.GroupResource{Resource: "services"}
	serviceAccounts = schema.GroupResource{Resource: "serviceaccounts"}
	crds            = schema.GroupResource{Group: "apiextensions.k8s.io", Resource: "customresourcedefinitions"}
	projects        = schema.GroupResource{Group: "project.openshift.io", Resource: "projects"}
	projectRequests = schema.GroupResource{Group: "project.openshift.io", Resource: "projectrequests"}
)

// key identifies an object, in any version of its API.
type key struct {
	resource        schema.GroupResource
	namespace, name string
}

// namespaceKey returns the key of the object's Namespace.
func (k key) namespaceKey() key { return key{resource: namespaces, name: k.namespace} }

// crdKey returns the key that the CRD of the object's kind has, if there is one.
func (k key) crdKey() key { return key{resource: crds, name: k.resource.String()} }

// verb is what a task would do to an object.
type verb string

const (
	created verb = "created"
	updated verb = "updated"
	deleted verb = "deleted"
	// updatedBlindly is an update of a Secret by a task that was not sent its values.
	updatedBlindly verb = "updated blindly"
)

// subjectOf returns a key as the subject of a journal record.
func subjectOf(k key) string { return k.resource.String() + "/" + k.namespace + "/" + k.name }

// prediction is what the earlier tasks would have made of one object.
type prediction struct {
	// object is the object's JSON, or nil if it is deleted.
	object json.RawMessage
	// withheld is set for a Secret whose values this task was not sent.
	withheld bool
	// isNew is set for an object that one of the tasks created.
	isNew bool
	// hidesLive is set once the object has been deleted, even if it was then created again. The live one of its name is then
	// another object, and so is all that a live Namespace or CRD holds.
	hidesLive bool
}

// decode returns a new copy of the predicted object.
func (p prediction) decode() *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	_ = utiljson.Unmarshal(p.object, &object.Object) // It was encoded from a mapping.
	return object
}

// state holds the predictions for one cluster. It is safe for concurrent use.
type state struct {
	mu      sync.RWMutex
	objects map[key]prediction
	// goneOwners holds the UIDs of the deleted objects whose dependents the garbage collector would delete.
	goneOwners map[types.UID]bool
}

// newState returns the state that a journal's records lead to.
func newState(records []journal.Record) *state {
	s := &state{objects: map[key]prediction{}, goneOwners: map[types.UID]bool{}}
	for _, record := range records {
		s.replay(record)
	}
	return s
}

// newRecord returns the journal's record of a change. Its value is the object, or for a deletion the UID of a gone owner.
// A Secret's values go into the record's secret part.
func newRecord(k key, what verb, object *unstructured.Unstructured) journal.Record {
	record := journal.Record{Subject: subjectOf(k), Verb: string(what)}
	if what == deleted {
		record.Value, _ = json.Marshal(object.GetUID())
		return record
	}
	record.Value, _ = json.Marshal(object.Object) // It was decoded from JSON or YAML.
	if k.resource == secrets && !isSetRecord(object) {
		record.Secret = record.Value
		record.Value, _ = json.Marshal(withoutValues(object))
	}
	return record
}

// isSetRecord reports whether a Secret is the parent of a prune set and holds only its record, which is no secret.
func isSetRecord(secret *unstructured.Unstructured) bool {
	data := nested.Map(secret.Object, "data")
	return secret.GetLabels()["applyset.kubernetes.io/id"] != "" && len(data) == 1 && data["record.json.gz"] != nil
}

// withoutValues returns a Secret with empty values, and without its annotations, which may repeat them.
func withoutValues(secret *unstructured.Unstructured) map[string]any {
	secret = secret.DeepCopy()
	secret.SetAnnotations(nil)
	delete(secret.Object, "stringData")
	data, _ := secret.Object["data"].(map[string]any)
	for name := range data {
		data[name] = ""
	}
	return secret.Object
}

// withValuesOf returns a Secret with what withoutValues took from its previous version, unless it has been set since.
func withValuesOf(secret, previous *unstructured.Unstructured) json.RawMessage {
	data, _ := secret.Object["data"].(map[string]any)
	for name, value := range data {
		if value == "" {
			data[name] = nested.Text(previous.Object, "data", name)
		}
	}
	if annotations := previous.GetAnnotations(); annotations != nil {
		maps.Copy(annotations, secret.GetAnnotations())
		secret.SetAnnotations(annotations)
	}
	encoded, _ := json.Marshal(secret.Object) // It was decoded from JSON.
	return encoded
}

// replay adds one record to the state.
func (s *state) replay(record journal.Record) {
	parts := strings.SplitN(record.Subject, "/", 3)
	k := key{resource: schema.ParseGroupResource(parts[0]), namespace: parts[1], name: parts[2]}
	s.mu.Lock()
	defer s.mu.Unlock()
	if verb(record.Verb) != deleted {
		previous := s.objects[k]
		next := previous
		next.isNew = next.isNew || verb(record.Verb) == created
		next.object = record.Value
		next.withheld = record.Withheld
		if record.Secret != nil {
			next.object = record.Secret
		}
		if verb(record.Verb) == updatedBlindly && previous.object != nil {
			next.object = withValuesOf(next.decode(), previous.decode())
			next.withheld = next.withheld || previous.withheld
		}
		s.objects[k] = next
		return
	}
	var owner types.UID
	if json.Unmarshal(record.Value, &owner) == nil && owner != "" {
		s.goneOwners[owner] = true
	}
	if k.resource == namespaces || k.resource == crds {
		maps.DeleteFunc(s.objects, func(held key, _ prediction) bool { return held.namespaceKey() == k || held.crdKey() == k })
	}
	s.objects[k] = prediction{hidesLive: true}
}

// get returns the prediction for an object, and whether there is one.
func (s *state) get(k key) (prediction, bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	found, predicted := s.objects[k]
	return found, predicted
}

// where returns the predictions whose keys match.
func (s *state) where(matches func(key) bool) map[key]prediction {
	s.mu.RLock()
	defer s.mu.RUnlock()
	found := map[key]prediction{}
	for k, p := range s.objects {
		if matches(k) {
			found[k] = p
		}
	}
	return found
}

// isEmpty reports whether nothing is predicted.
func (s *state) isEmpty() bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return len(s.objects) == 0
}

// hasDeletions reports whether any live object may be hidden.
func (s *state) hasDeletions() bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, p := range s.objects {
		if p.hidesLive {
			return true
		}
	}
	return false
}

// hidesLive reports whether the live object of this key would have been deleted, by itself or with its Namespace or CRD.
func (s *state) hidesLive(k key) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.objects[k].hidesLive || s.objects[k.namespaceKey()].hidesLive || s.objects[k.crdKey()].hidesLive
}

// isDeleted reports whether the object itself is predicted to be gone.
func (s *state) isDeleted(k key) bool {
	p, predicted := s.get(k)
	return predicted && p.object == nil
}

// isNew reports whether one of the tasks would have created the object.
func (s *state) isNew(k key) bool {
	p, _ := s.get(k)
	return p.isNew
}

// lostOwners reports whether the garbage collector would delete an object, because all its owners are gone.
func (s *state) lostOwners(object *unstructured.Unstructured) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if len(s.goneOwners) == 0 {
		return false
	}
	owners := object.GetOwnerReferences()
	for _, owner := range owners {
		if !s.goneOwners[owner.UID] {
			return false
		}
	}
	return len(owners) > 0
}
