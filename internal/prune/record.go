package prune

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"kubeplay/internal/apply"
	"kubeplay/internal/base/file"
)

const (
	idLabel              = apply.SetIDLabel
	toolingAnnotation    = "applyset.kubernetes.io/tooling"
	kindsAnnotation      = "applyset.kubernetes.io/contains-group-kinds"
	namespacesAnnotation = "applyset.kubernetes.io/additional-namespaces"
	// The version is that of the stored format, not of the binary.
	tooling   = "kubeplay/v2.0.0"
	recordKey = "record.json.gz"
)

// errNotParent is for a Secret that only has the set's name.
var errNotParent = errors.New("is not this set's parent")

// record is what the parent holds.
type record struct {
	Members map[Member]entry `json:"members"`
	Lock    lease            `json:"lock,omitzero"`
}

// entry is what the record knows of one member.
type entry struct {
	// Marked is set if the member's own definition names a controller or another tool, which is then no sign of a takeover.
	Marked bool `json:"marked,omitempty"`
	// Task is the Siblings.Task of the run that last recorded the member.
	Task string `json:"task,omitempty"`
	// Late is set if a loop item or host added the member after another had applied the set without it.
	// In the next run that other one would prune it, before it is applied again.
	Late bool `json:"late,omitempty"`
	// Deleting is set while a delete of the member may be in flight.
	Deleting bool `json:"deleting,omitempty"`
}

// lease is the lock as the parent stores it. It is zero if nobody holds the lock.
type lease struct {
	Holder  string    `json:"holder"`
	Renewed time.Time `json:"renewed"`
}

// equal reports whether both leases have the same holder and renewal time.
func (l lease) equal(other lease) bool {
	return l.Holder == other.Holder && l.Renewed.Equal(other.Renewed)
}

// setDeleting sets the Deleting flag of those of the members that are recorded.
func (r *record) setDeleting(members []Member, deleting bool) {
	for _, member := range members {
		if e, recorded := r.Members[member]; recorded {
			e.Deleting = deleting
			r.Members[member] = e
		}
	}
}

// decode reads the record from a parent. A nil Secret is an empty set, and one that is not this set's parent is an error.
func (p Parent) decode(secret *corev1.Secret) (*record, error) {
	if secret == nil {
		return &record{Members: map[Member]entry{}}, nil
	}
	var parse func([]byte) (*record, error)
	switch tool := secret.Annotations[toolingAnnotation]; {
	case tool == "" || secret.Labels[idLabel] != p.ID():
		return nil, fmt.Errorf("the Secret %s exists, and %w: choose another prune.set", p, errNotParent)
	case !strings.HasPrefix(tool, "kubeplay/"):
		return nil, fmt.Errorf("the set %s belongs to %s: choose another prune.set", p, tool)
	case strings.HasPrefix(tool, "kubeplay/v1."):
		parse = parseV1
	case strings.HasPrefix(tool, "kubeplay/v2."):
		parse = parseV2
	default:
		return nil, fmt.Errorf("the set %s is stored in the format %s: use a newer kubeplay", p, tool)
	}
	r, err := unpack(secret.Data[recordKey], parse)
	if err != nil || r.Members == nil {
		return nil, fmt.Errorf("%s in the Secret %s is damaged: restore the Secret, "+
			"or delete it to start a new set from the next run's objects", recordKey, p)
	}
	return r, nil
}

// unpack decompresses a stored record, and parses it.
func unpack(data []byte, parse func([]byte) (*record, error)) (*record, error) {
	packed, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	text, err := file.ReadAll(packed)
	if err != nil {
		return nil, err
	}
	return parse(text)
}

// parseV2 parses the current format.
func parseV2(text []byte) (*record, error) {
	r := &record{}
	return r, json.Unmarshal(text, r)
}

// parseV1 converts format 1, in which each run had a lease of its own. The one that was renewed last becomes the lock.
func parseV1(text []byte) (*record, error) {
	var stored struct {
		Members map[Member]int   `json:"members"`
		Marked  map[Member]bool  `json:"marked"`
		Runs    map[string]lease `json:"runs"`
	}
	if err := json.Unmarshal(text, &stored); err != nil || stored.Members == nil {
		return &record{}, err
	}
	r := &record{Members: map[Member]entry{}}
	for member := range stored.Members {
		r.Members[member] = entry{Marked: stored.Marked[member]}
	}
	for holder, run := range stored.Runs {
		if run.Renewed.After(r.Lock.Renewed) {
			r.Lock = lease{Holder: holder, Renewed: run.Renewed}
		}
	}
	return r, nil
}

// encode returns a copy of the parent Secret with r as its record, and with the ApplySet annotations updated to match.
// Its other content is kept. If secret is nil, it returns a new Secret.
func (p Parent) encode(r *record, secret *corev1.Secret) (*corev1.Secret, error) {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	if err := json.NewEncoder(writer).Encode(r); err != nil {
		return nil, err
	}
	if err := writer.Close(); err != nil {
		return nil, err
	}
	kinds := sets.New[string]()
	namespaces := sets.New[string]()
	for member := range r.Members {
		kinds.Insert(member.GroupKind.String())
		namespaces.Insert(member.Namespace)
	}
	secret = secret.DeepCopy()
	if secret == nil {
		secret = &corev1.Secret{Data: map[string][]byte{}}
		secret.Name = p.Name
		secret.Labels = map[string]string{idLabel: p.ID()}
		secret.Annotations = map[string]string{}
	}
	secret.Annotations[toolingAnnotation] = tooling
	secret.Annotations[kindsAnnotation] = strings.Join(sets.List(kinds), ",")
	secret.Annotations[namespacesAnnotation] = strings.Join(sets.List(namespaces.Delete("", p.Namespace)), ",")
	secret.Data[recordKey] = packed.Bytes()
	return secret, nil
}

// withoutRecord returns what is left of the parent when its set is removed. That is nil, unless someone has added keys of
// their own to the Secret, which must outlive the set.
func withoutRecord(secret *corev1.Secret) *corev1.Secret {
	if secret == nil || len(secret.Data) == 1 {
		return nil
	}
	secret = secret.DeepCopy()
	delete(secret.Data, recordKey)
	delete(secret.Labels, idLabel)
	maps.DeleteFunc(secret.Annotations, func(key, _ string) bool { return strings.HasPrefix(key, "applyset.kubernetes.io/") })
	return secret
}
