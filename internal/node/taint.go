package node

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Taint adds taints, or sets their values: a taint is known by its key and effect. With only, all others go.
func (n Node) Taint(ctx context.Context, taints []corev1.Taint, only bool) (Change, error) {
	return n.edit(ctx, func(spec *corev1.NodeSpec) {
		if only {
			spec.Taints = slices.DeleteFunc(spec.Taints, func(held corev1.Taint) bool { return !named(held, taints) })
		}
		for _, taint := range taints {
			at := slices.IndexFunc(spec.Taints, func(held corev1.Taint) bool { return held.MatchTaint(&taint) })
			if at < 0 {
				spec.Taints = append(spec.Taints, taint)
			} else if spec.Taints[at].Value != taint.Value || taint.TimeAdded != nil {
				spec.Taints[at] = taint
			}
		}
	})
}

// Untaint removes taints, whatever their values. One without an effect stands for all of its key.
func (n Node) Untaint(ctx context.Context, taints []corev1.Taint) (Change, error) {
	return n.edit(ctx, func(spec *corev1.NodeSpec) {
		spec.Taints = slices.DeleteFunc(spec.Taints, func(held corev1.Taint) bool { return named(held, taints) })
	})
}

func named(held corev1.Taint, taints []corev1.Taint) bool {
	return slices.ContainsFunc(taints, func(taint corev1.Taint) bool {
		return taint.Key == held.Key && (taint.Effect == "" || taint.Effect == held.Effect)
	})
}
