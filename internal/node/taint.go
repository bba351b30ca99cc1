package node

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Taint adds taints, or updates their values. A taint is identified by its key and effect. With only, all others are removed.
func (n Node) Taint(ctx context.Context, taints []corev1.Taint, only bool) (Change, error) {
	return n.edit(ctx, func(spec *corev1.NodeSpec) {
		if only {
			spec.Taints = slices.DeleteFunc(spec.Taints, func(existing corev1.Taint) bool { return !matchesAny(existing, taints) })
		}
		for _, taint := range taints {
			at := slices.IndexFunc(spec.Taints, func(existing corev1.Taint) bool { return existing.MatchTaint(&taint) })
			if at < 0 {
				spec.Taints = append(spec.Taints, taint)
			} else if spec.Taints[at].Value != taint.Value || taint.TimeAdded != nil {
				spec.Taints[at] = taint
			}
		}
	})
}

// Untaint removes taints, whatever their values. A taint with no effect matches every taint with its key.
func (n Node) Untaint(ctx context.Context, taints []corev1.Taint) (Change, error) {
	return n.edit(ctx, func(spec *corev1.NodeSpec) {
		spec.Taints = slices.DeleteFunc(spec.Taints, func(existing corev1.Taint) bool { return matchesAny(existing, taints) })
	})
}

// matchesAny reports whether one of taints has the existing taint's key, and either its effect or none.
func matchesAny(existing corev1.Taint, taints []corev1.Taint) bool {
	return slices.ContainsFunc(taints, func(taint corev1.Taint) bool {
		return taint.Key == existing.Key && (taint.Effect == "" || taint.Effect == existing.Effect)
	})
}
