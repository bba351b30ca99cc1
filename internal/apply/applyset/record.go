// Package applyset stores which objects a task has applied, as a Kubernetes ApplySet (KEP-3659).
//
// The parent is a Secret with the KEP's label and annotations. Its data also names each member, since controllers copy
// labels, and the runs that are under way. docs/pruning.md has the format.
package applyset

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"kubeplay/internal/base/file"
)

// PartOfLabel holds the set's ID on each member.
const PartOfLabel = "applyset.kubernetes.io/part-of"

const (
	idLabel              = "applyset.kubernetes.io/id"
	toolingAnnotation    = "applyset.kubernetes.io/tooling"
	kindsAnnotation      = "applyset.kubernetes.io/contains-group-kinds"
	namespacesAnnotation = "applyset.kubernetes.io/additional-namespaces"
	// The version is that of the stored format, not of the program.
	tooling   = "kubeplay/v1.0.0"
	recordKey = "record.json.gz"
)

// ErrNoParent is for a Secret that only has the set's name.
var ErrNoParent = errors.New("is not this set's parent")

// Parent names a set.
type Parent struct{ Namespace, Name string }

func (p Parent) String() string { return p.Namespace + "/" + p.Name }

// ID is the KEP's hash of the parent's name, namespace, kind and group.
func (p Parent) ID() string {
	hash := sha256.Sum256([]byte(p.Name + "." + p.Namespace + ".Secret."))
	return "applyset-" + base64.RawURLEncoding.EncodeToString(hash[:]) + "-v1"
}

// Member names an object, whatever its API version.
type Member struct {
	schema.GroupKind
	Namespace, Name string
}

// MarshalText gives Kind.group/namespace/name.
func (m Member) MarshalText() ([]byte, error) {
	return []byte(m.GroupKind.String() + "/" + m.Namespace + "/" + m.Name), nil
}

// UnmarshalText reads what MarshalText gives.
func (m *Member) UnmarshalText(text []byte) error {
	parts := strings.SplitN(string(text), "/", 3)
	if len(parts) != 3 {
		return fmt.Errorf("%q is not Kind.group/namespace/name", text)
	}
	*m = Member{GroupKind: schema.ParseGroupKind(parts[0]), Namespace: parts[1], Name: parts[2]}
	return nil
}

// record is what the parent holds. Each run that writes takes the next revision.
type record struct {
	Revision int `json:"revision"`
	// Members gives the latest revision that meant to apply each object.
	Members map[Member]int   `json:"members"`
	Runs    map[string]lease `json:"runs"`
	// Marked holds the members whose own definitions name a controller, or have another tool's mark.
	Marked map[Member]bool `json:"marked"`
}

// lease is a run that has not ended, or that was killed.
type lease struct {
	Revision int       `json:"revision"`
	Renewed  time.Time `json:"renewed"`
}

// decode takes a nil Secret for an empty set, and refuses one that is not this set's parent.
func (p Parent) decode(secret *corev1.Secret) (*record, error) {
	r := &record{Members: map[Member]int{}, Runs: map[string]lease{}, Marked: map[Member]bool{}}
	if secret == nil {
		return r, nil
	}
	switch tool := secret.Annotations[toolingAnnotation]; {
	case tool == "" || secret.Labels[idLabel] != p.ID():
		return nil, fmt.Errorf("the Secret %s exists, and %w: choose another prune.set", p, ErrNoParent)
	case !strings.HasPrefix(tool, "kubeplay/"):
		return nil, fmt.Errorf("the set %s belongs to %s: choose another prune.set", p, tool)
	case !strings.HasPrefix(tool, "kubeplay/v1."):
		return nil, fmt.Errorf("the set %s is stored in the format %s: use a newer kubeplay", p, tool)
	}
	var text []byte
	packed, err := gzip.NewReader(bytes.NewReader(secret.Data[recordKey]))
	if err == nil {
		text, err = file.ReadAll(packed)
	}
	if err == nil {
		err = json.Unmarshal(text, r)
	}
	if err != nil || r.Members == nil || r.Runs == nil || r.Marked == nil {
		return nil, fmt.Errorf("%s in the Secret %s is damaged: restore the Secret, or delete it to start the set anew from the next run's objects", recordKey, p)
	}
	return r, nil
}

// encode writes the record into the Secret, and leaves the rest of that as it is.
func (p Parent) encode(r *record, secret *corev1.Secret) error {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	if err := json.NewEncoder(writer).Encode(r); err != nil {
		return err
	}
	if err := writer.Close(); err != nil {
		return err
	}
	kinds, namespaces := sets.New[string](), sets.New[string]()
	for member := range r.Members {
		kinds.Insert(member.GroupKind.String())
		namespaces.Insert(member.Namespace)
	}
	if secret.Annotations == nil {
		secret.Name, secret.Labels, secret.Annotations = p.Name, map[string]string{idLabel: p.ID()}, map[string]string{}
	}
	secret.Annotations[toolingAnnotation] = tooling
	secret.Annotations[kindsAnnotation] = strings.Join(sets.List(kinds), ",")
	secret.Annotations[namespacesAnnotation] = strings.Join(sets.List(namespaces.Delete("", p.Namespace)), ",")
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	secret.Data[recordKey] = packed.Bytes()
	return nil
}

// withoutRecord returns nil, unless someone has put keys of their own into the parent, which must outlive the set.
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
