package groups

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"kubeplay/internal/apply"
	"kubeplay/internal/cluster/edit"
	"kubeplay/internal/predict"
)

// record is a group as the directory has it.
type record struct {
	uid, name string
	users     []string
}

// Sync creates or updates groups so that they have the directory's members. With onlySynced, it updates only the groups that
// the cluster already has. It writes nothing until everything is read and checked. After an error, it also returns the changes
// made so far.
func (j *Job) Sync(ctx context.Context, onlySynced, dryRun bool) (apply.ChangeSet, error) {
	var records []record
	err := j.withDirectory(ctx, func(d *directory) (err error) {
		if onlySynced {
			records, err = j.chooseFromCluster()
		} else {
			records, err = j.chooseFromDirectory(d)
		}
		if err != nil {
			return err
		}
		for i := range records {
			records[i].users, err = d.memberNames(records[i].uid)
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	live := map[string]*unstructured.Unstructured{}
	for _, group := range j.live {
		live[group.GetName()] = group
	}
	for _, r := range records {
		if err := j.checkOwner(live[r.name], r); err != nil {
			return nil, err
		}
	}
	var changes apply.ChangeSet
	for _, r := range records {
		change, err := j.syncGroup(ctx, live[r.name], r, dryRun)
		if err != nil {
			return changes, err
		}
		changes = append(changes, change)
	}
	return changes, nil
}

// chooseFromCluster returns a record, without users, for each selected group that was synced before.
func (j *Job) chooseFromCluster() ([]record, error) {
	chosen, unknown, err := j.syncedGroups()
	if len(unknown) > 0 {
		return nil, groupsNotFoundError(unknown)
	}
	records := make([]record, len(chosen))
	for i, group := range chosen {
		records[i] = record{uid: uidOf(group), name: group.GetName()}
	}
	return records, err
}

// chooseFromDirectory returns a record, without users, for each selected group of the directory. It fails if two groups would
// get the same name.
func (j *Job) chooseFromDirectory(d *directory) (records []record, err error) {
	uids := j.Allow
	if len(uids) == 0 {
		uids, err = d.groupUIDs()
		if err != nil {
			return nil, err
		}
	}
	uidByName := map[string]string{}
	for _, uid := range uids {
		if j.denies(uid) {
			continue
		}
		name, err := j.nameFor(d, uid)
		if err != nil {
			return nil, err
		}
		other, taken := uidByName[name]
		if j.denies(name) || (taken && sameUID(other, uid)) {
			continue
		}
		if taken {
			return nil, fmt.Errorf("Group %s: both %s and %s would get this name. Choose another for one in groupUIDNameMapping",
				name, other, uid)
		}
		uidByName[name] = uid
		records = append(records, record{uid: uid, name: name})
	}
	return records, nil
}

// nameFor returns a group's name in the cluster: the one in groupUIDNameMapping, or else the directory's.
func (j *Job) nameFor(d *directory, uid string) (name string, err error) {
	name = j.Config.NameMapping[uid]
	if name == "" {
		name, err = d.groupName(uid)
	}
	return name, err
}

// checkOwner returns an error if the live group exists, and was not synced from the record's LDAP group.
func (j *Job) checkOwner(live *unstructured.Unstructured, r record) error {
	if live == nil {
		return nil
	}
	if err := j.checkServer(live); err != nil {
		return err
	}
	if !sameUID(uidOf(live), r.uid) {
		return mismatchError(live, uidAnnotation+" annotation did not match LDAP UID", r.uid, uidOf(live))
	}
	return nil
}

// syncGroup makes one group have the record's users. It overwrites only a version that checkOwner has accepted, which a merge
// through apply would not ensure.
func (j *Job) syncGroup(ctx context.Context, live *unstructured.Unstructured, r record, dryRun bool) (*apply.Change, error) {
	after, changed, err := edit.Edit[*unstructured.Unstructured]{
		Client: j.Client,
		Read: func(ctx context.Context) (*unstructured.Unstructured, error) {
			live, err := j.Client.Objects(j.resource, "").Get(ctx, r.name, metav1.GetOptions{})
			if apierrors.IsNotFound(err) {
				return nil, nil
			}
			if err != nil {
				return nil, apply.Failure("retrieve", "Group "+r.name, err, "")
			}
			return live, j.checkOwner(live, r)
		},
		Done: func(_ context.Context, live *unstructured.Unstructured, _ bool) (bool, error) {
			return live != nil && sets.New(usersOf(live)...).Equal(sets.New(r.users...)), nil
		},
		Send: func(ctx context.Context, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
			return j.write(ctx, live, r, dryRun)
		},
		IsRace: func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) },
	}.Run(ctx, live)
	return &apply.Change{
		Resource: j.resource,
		Object:   after,
		Action:   apply.UpdateAction,
		Changed:  changed,
		Before:   members(live),
		After:    members(after),
	}, err
}

// write creates the Group if live is nil, and otherwise updates it with a resourceVersion precondition.
// Either way it sets the Group's users from r, and its sync time annotation to now.
func (j *Job) write(ctx context.Context, live *unstructured.Unstructured, r record, dryRun bool) (*unstructured.Unstructured, error) {
	group := live.DeepCopy()
	if live == nil {
		group = &unstructured.Unstructured{}
		group.SetGroupVersionKind(j.resource.GroupVersion().WithKind(j.resource.Kind))
		group.SetName(r.name)
		group.SetLabels(map[string]string{hostLabel: j.Config.hostname()})
		group.SetAnnotations(map[string]string{urlAnnotation: j.Config.server.Host, uidAnnotation: r.uid})
	}
	annotations := group.GetAnnotations()
	annotations[syncTimeAnnotation] = time.Now().UTC().Format(time.RFC3339)
	group.SetAnnotations(annotations)
	err := unstructured.SetNestedStringSlice(group.Object, r.users, "users")
	if err != nil {
		return nil, err
	}
	objects := j.Client.Objects(j.resource, "")
	verb := "create"
	record := predict.Of(j.Client).Created
	if live == nil {
		group, err = objects.Create(ctx, group, metav1.CreateOptions{DryRun: apply.DryRunOption(dryRun), FieldManager: apply.FieldManager})
	} else {
		verb = "update"
		record = predict.Of(j.Client).Updated
		group, err = objects.Update(ctx, group, metav1.UpdateOptions{DryRun: apply.DryRunOption(dryRun), FieldManager: apply.FieldManager})
	}
	if err != nil {
		return nil, apply.Failure(verb, "Group "+r.name, err, "")
	}
	record(j.resource.GroupResource(), group)
	return group, nil
}

// members returns the part of a group that a diff shows, or nil if there is no group.
func members(group *unstructured.Unstructured) map[string]any {
	if group == nil {
		return nil
	}
	return map[string]any{"users": usersOf(group)}
}

func usersOf(group *unstructured.Unstructured) []string {
	users, _, _ := unstructured.NestedStringSlice(group.Object, "users") // OpenShift writes null for none.
	return users
}
