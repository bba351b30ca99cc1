package openshift

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/openshift/imageprune"
	"kubeplay/internal/task"
	"kubeplay/internal/task/options"
)

var pruneImagesModule = task.NewModule("openshift_adm_prune_images", ansible.Rules{
	Empty: slices.Concat(options.ClusterRules, pruneImagesEmptyRules),
}, runPruneImages)

var pruneImagesEmptyRules = []ansible.EmptyRule{
	{
		Options: []string{"namespace"},
		Effect:  "prunes in every namespace",
		Null:    true,
	},
}

type pruneImagesOptions struct {
	options.Cluster

	AllImages             bool   `option:"all_images"`
	IgnoreInvalidRefs     bool   `option:"ignore_invalid_refs"`
	KeepYoungerThan       int64  `option:"keep_younger_than"`
	Namespace             string `option:"namespace"`
	PruneOverSizeLimit    bool   `option:"prune_over_size_limit"`
	PruneRegistry         bool   `option:"prune_registry"`
	RegistryCACert        string `option:"registry_ca_cert"`
	RegistryURL           string `option:"registry_url"`
	RegistryValidateCerts *bool  `option:"registry_validate_certs"`
}

// runPruneImages removes unused images from their ImageStreams and from the registry, and then deletes the Image objects.
func runPruneImages(ctx context.Context, t *task.Task, o *pruneImagesOptions) (ansible.Result, error) {
	if o.KeepYoungerThan < 0 {
		return nil, errors.New("keep_younger_than must be 0 or more minutes")
	}
	registry, err := o.registryOptions(t)
	if err != nil {
		return nil, err
	}
	client, err := o.Connect(ctx, t)
	if err != nil {
		return nil, err
	}
	plan, err := imageprune.NewPlan(ctx, client, imageprune.Policy{
		Namespace:         o.Namespace,
		Cutoff:            time.Now().Add(-options.Seconds(60 * min(o.KeepYoungerThan, math.MaxInt32))),
		Imported:          o.AllImages,
		OverSizeLimit:     o.PruneOverSizeLimit,
		IgnoreInvalidRefs: o.IgnoreInvalidRefs,
	})
	if err != nil {
		return nil, err
	}
	if t.CheckMode {
		plan.Predict(client)
	} else {
		err = plan.Release(ctx, client, registry)
	}
	images, pruneErr := executePrune(ctx, t, client, plan.Images)
	result := t.ResultOf(slices.Concat(plan.Streams, images))
	if len(plan.Paths) > 0 && o.PruneRegistry {
		t.AddChange(result, "Registry", map[string]any{"paths": plan.Paths}, nil)
		if t.CheckMode {
			notice.Unknown(ctx, "The layers and manifests of unused images are deleted from the registry.")
		}
	}
	result["deleted_images"] = prunedObjects(images)
	result["updated_image_streams"] = plan.Streams.Objects()
	return result, errors.Join(err, pruneErr)
}

// registryOptions returns how to reach the image registry, or nil without prune_registry.
func (o *pruneImagesOptions) registryOptions(t *task.Task) (*imageprune.RegistryOptions, error) {
	access, err := o.Access(&t.Mask)
	if err != nil || !o.PruneRegistry {
		return nil, err
	}
	registry := &imageprune.RegistryOptions{ValidateCerts: o.RegistryValidateCerts, Proxy: access.ProxyFor}
	if o.RegistryCACert != "" {
		registry.CA, err = t.ReadFile(o.RegistryCACert)
		if err != nil {
			return nil, fmt.Errorf("cannot read registry_ca_cert: %w", err)
		}
	}
	if o.RegistryURL != "" {
		registry.URL, err = imageprune.ParseRegistryURL(o.RegistryURL)
	}
	return registry, err
}
