package prune

import (
	"context"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"kubeplay/internal/apply"
	"kubeplay/internal/base/nested"
	"kubeplay/internal/cluster"
	"kubeplay/internal/openshift/build"
	"kubeplay/internal/query"
)

// The annotations that a DeploymentConfig puts on its ReplicationControllers.
const (
	configAnnotation  = "openshift.io/deployment-config.name"
	versionAnnotation = "openshift.io/deployment-config.latest-version"
	phaseAnnotation   = "openshift.io/deployment.phase"
)

// History selects the finished builds or deployments to delete.
type History struct {
	// Namespace is empty for all namespaces.
	Namespace  string
	MinimumAge time.Duration
	// OrphansOnly keeps everything whose BuildConfig or DeploymentConfig still exists.
	OrphansOnly bool
}

func (h History) oldEnough(object *unstructured.Unstructured) bool {
	return h.MinimumAge == 0 || time.Since(object.GetCreationTimestamp().Time) >= h.MinimumAge
}

// Builds plans to delete the builds that have ended and are old enough. With OrphansOnly, it keeps those whose BuildConfig exists.
func (h History) Builds(ctx context.Context, client *cluster.Client) (apply.ChangeSet, error) {
	resource, builds, err := listKind(ctx, client, build.APIVersion, "Build", query.Selection{Namespace: h.Namespace})
	if err != nil {
		return nil, err
	}
	// Configs are read second, so that one made meanwhile leaves no build looking like an orphan.
	var configs []*unstructured.Unstructured
	if h.OrphansOnly {
		_, configs, err = listKind(ctx, client, build.APIVersion, "BuildConfig", query.Selection{Namespace: h.Namespace})
		if err != nil {
			return nil, err
		}
	}
	existingConfigs := byName(configs)
	var plan apply.ChangeSet
	for _, b := range builds {
		config := types.NamespacedName{Namespace: b.GetNamespace(), Name: build.ConfigOf(b)}
		if build.Ended(b) && h.oldEnough(b) && existingConfigs[config] == nil {
			plan.PlanDelete(resource, b)
		}
	}
	return plan, nil
}

// deployment is a ReplicationController that a DeploymentConfig made.
type deployment struct {
	*unstructured.Unstructured

	config  types.NamespacedName
	version int64
	phase   string
}

// idle reports whether the rollout has ended, and neither has nor wants any pods.
func (d deployment) idle() bool {
	ended := d.phase == "Complete" || d.phase == "Failed"
	return ended && nested.Number(d.Object, "spec", "replicas") == 0 && nested.Number(d.Object, "status", "replicas") == 0
}

// Deployments plans to delete the ReplicationControllers of rollouts that have ended and have no pods. It keeps each
// DeploymentConfig's latest rollout, which would otherwise be repeated, and its last complete one, which is the one that it
// scales.
func (h History) Deployments(ctx context.Context, client *cluster.Client) (apply.ChangeSet, error) {
	resource, controllers, err := listKind(ctx, client, "v1", "ReplicationController", query.Selection{Namespace: h.Namespace})
	if err != nil {
		return nil, err
	}
	var deployments []deployment
	lastComplete := map[types.NamespacedName]int64{}
	for _, controller := range controllers {
		annotations := controller.GetAnnotations()
		d := deployment{Unstructured: controller, phase: annotations[phaseAnnotation]}
		d.config = types.NamespacedName{Namespace: controller.GetNamespace(), Name: annotations[configAnnotation]}
		if d.config.Name == "" {
			continue
		}
		d.version, _ = strconv.ParseInt(annotations[versionAnnotation], 10, 64) // One with no number counts as the oldest.
		if d.phase == "Complete" {
			lastComplete[d.config] = max(lastComplete[d.config], d.version)
		}
		deployments = append(deployments, d)
	}
	if len(deployments) == 0 {
		return nil, nil
	}
	_, listed, err := listKind(ctx, client, "apps.openshift.io/v1", "DeploymentConfig", query.Selection{Namespace: h.Namespace})
	if err != nil {
		return nil, err
	}
	configs := byName(listed)
	var plan apply.ChangeSet
	for _, d := range deployments {
		config := configs[d.config]
		isLatest := config != nil && d.version >= nested.Number(config.Object, "status", "latestVersion")
		isLastComplete := d.phase == "Complete" && d.version == lastComplete[d.config]
		keep := config != nil && (h.OrphansOnly || isLatest || isLastComplete)
		if d.idle() && h.oldEnough(d.Unstructured) && !keep {
			plan.PlanDelete(resource, d.Unstructured)
		}
	}
	return plan, nil
}
