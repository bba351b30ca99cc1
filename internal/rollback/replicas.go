package rollback

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kubeplay/internal/apply"
	"kubeplay/internal/base/nested"
	"kubeplay/internal/prune"
)

var autoscalerKind = schema.GroupKind{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"}

// includeAutoscaling counts the work of each autoscaler that the task has created, and the rollback has deleted, as a write
// of the task. Nothing else would take that replica count back. It returns a line for each object whose count could not be read.
func (r *run) includeAutoscaling(ctx context.Context, items []*apply.Item) (unread []string) {
	for _, autoscaler := range slices.Clone(r.objects) {
		if autoscaler.member.GroupKind != autoscalerKind || autoscaler.state != undone || r.applier.DryRun {
			continue
		}
		target := scaleTargetOf(autoscaler.live)
		i := slices.IndexFunc(items, func(it *apply.Item) bool { return it.Live != nil && prune.MemberOf(it.Live) == target })
		if i < 0 {
			continue
		}
		if err := r.persist(ctx, func() error { return r.includeScalingOf(ctx, items[i]) }); err != nil {
			unread = append(unread, fmt.Sprintf("%s, which %s may have scaled: %v", target, autoscaler.member, err))
		}
	}
	return unread
}

// scaleTargetOf returns the object that an autoscaler scales.
func scaleTargetOf(autoscaler *unstructured.Unstructured) prune.Member {
	ref := func(field string) string { return nested.Text(autoscaler.Object, "spec", "scaleTargetRef", field) }
	kind := schema.FromAPIVersionAndKind(ref("apiVersion"), ref("kind")).GroupKind()
	return prune.Member{GroupKind: kind, Namespace: autoscaler.GetNamespace(), Name: ref("name")}
}

// includeScalingOf adds a write to the item's object if its replica count has changed since the task read or wrote it.
func (r *run) includeScalingOf(ctx context.Context, it *apply.Item) error {
	o := &object{member: prune.MemberOf(it.Live), items: []*apply.Item{it}, live: it.BeforeTask()}
	i := slices.IndexFunc(r.objects, func(written *object) bool { return written.member == o.member })
	if i >= 0 {
		o = r.objects[i]
	}
	if o.isCreated() || o.state != pending {
		return nil
	}
	live, err := r.applier.Client.Objects(it.Resource, o.member.Namespace).Get(ctx, o.member.Name, metav1.GetOptions{})
	if err != nil || live.GetUID() != o.live.GetUID() {
		return err
	}
	// The task may have written the object after the autoscaler had scaled it.
	if first := it.BeforeTask(); i >= 0 && apply.Replicas(first) != apply.Replicas(o.writes[0].Before) {
		o.writes = slices.Insert(o.writes, 0, apply.ScalingBetween(it.Resource, first, o.writes[0].Before))
	}
	if apply.Replicas(live) == apply.Replicas(o.live) {
		return nil
	}
	o.writes = append(o.writes, apply.ScalingBetween(it.Resource, o.live, live))
	if i < 0 {
		r.objects = append(r.objects, o)
		r.unchanged = slices.DeleteFunc(r.unchanged, func(other *apply.Item) bool { return prune.MemberOf(lastSeen(other)) == o.member })
	}
	return nil
}

// writesToRestore returns the writes of an updated object that can be taken back. It leaves out the scale-up of a StatefulSet
// whose controller would delete the claims of the new pods, and returns the reason.
func (o *object) writesToRestore() (writes []apply.Write, scaleKeptFor string) {
	before := o.writes[0].Before
	replicas := apply.Replicas(o.writes[len(o.writes)-1].After)
	deletesClaims := nested.Text(before.Object, "spec", "persistentVolumeClaimRetentionPolicy", "whenScaled") == "Delete" &&
		len(nested.Maps(before.Object, "spec", "volumeClaimTemplates")) > 0
	if !deletesClaims || replicas <= apply.Replicas(before) {
		return o.writes, ""
	}
	for _, write := range o.writes {
		write.Before = apply.WithReplicas(write.Before, apply.Replicas(write.After))
		writes = append(writes, write)
	}
	return writes, fmt.Sprintf("going back from %d to %d would delete PersistentVolumeClaims, under whenScaled: Delete",
		replicas, apply.Replicas(before))
}
