package module

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"kubeplay/internal/ansible"
	"kubeplay/internal/apply"
	"kubeplay/internal/cluster"
	"kubeplay/internal/openshift/imageprune"
	"kubeplay/internal/openshift/prune"
)

func init() { register("openshift_adm_prune_images", ansible.Rules{}, runPruneImages) }

type pruneImagesOptions struct {
	clusterOptions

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

func runPruneImages(ctx context.Context, t *task, o *pruneImagesOptions) (ansible.Result, error) {
	if o.KeepYoungerThan < 0 {
		return nil, errors.New("keep_younger_than must be 0 or more minutes")
	}
	access, err := o.registry(t)
	if err != nil {
		return nil, err
	}
	client, err := t.connect(ctx, o.clusterOptions)
	if err != nil {
		return nil, err
	}
	plan, err := imageprune.NewPlan(ctx, client, imageprune.Policy{
		Namespace:         o.Namespace,
		Cutoff:            time.Now().Add(-seconds(60 * min(o.KeepYoungerThan, math.MaxInt32))),
		Imported:          o.AllImages,
		OverSizeLimit:     o.PruneOverSizeLimit,
		IgnoreInvalidRefs: o.IgnoreInvalidRefs,
	})
	if err != nil {
		return nil, err
	}
	streams, paths := plan.Streams, plan.Paths
	if !o.PruneRegistry {
		paths = nil
	}
	if !t.CheckMode {
		if streams, paths, err = releaseImages(ctx, client, plan, access, len(paths) > 0); err != nil {
			plan.Images = nil
		}
	}
	result, images, failure := t.prune(ctx, client, plan.Images)
	result["changed"] = len(streams)+len(paths)+len(images) > 0
	result["deleted_images"] = images.Objects()
	reportReleased(result, streams, paths, t.Diff)
	return result, errors.Join(err, failure)
}

func (o *pruneImagesOptions) registry(t *task) (imageprune.RegistryOptions, error) {
	access, err := o.access(&t.mask)
	registry := imageprune.RegistryOptions{ValidateCerts: o.RegistryValidateCerts, Proxy: access.ProxyFor}
	if err != nil || !o.PruneRegistry {
		return registry, err
	}
	if o.RegistryCACert != "" {
		if registry.CA, err = t.readFile(o.RegistryCACert); err != nil {
			return registry, fmt.Errorf("cannot read registry_ca_cert: %w", err)
		}
	}
	if o.RegistryURL != "" {
		registry.URL, err = imageprune.ParseRegistryURL(o.RegistryURL)
	}
	return registry, err
}

// releaseImages does all that comes before deleting the Images, and returns what it did, also beside an error.
func releaseImages(ctx context.Context, client *cluster.Client, plan *imageprune.Plan, access imageprune.RegistryOptions, inRegistry bool) (
	streams prune.Plan, paths []string, err error,
) {
	var registry *imageprune.Registry
	if inRegistry {
		if registry, err = plan.OpenRegistry(ctx, client, access); err != nil {
			return nil, nil, err
		}
		defer registry.Close()
	}
	if streams, err = plan.TrimStreams(ctx, client); err == nil {
		err = plan.Confirm(ctx, client)
	}
	if err != nil || !inRegistry {
		return streams, nil, err
	}
	done, err := registry.Delete(ctx, plan.Paths)
	return streams, plan.Paths[:done], err
}

func reportReleased(result ansible.Result, streams prune.Plan, paths []string, withDiff bool) {
	updated := make([]map[string]any, len(streams))
	var diffs []ansible.Diff
	for i, step := range streams {
		updated[i] = step.Remainder.Object
		history := ansible.ObjectDiff(map[string]any{"status": step.Object.Object["status"]}, map[string]any{"status": updated[i]["status"]})
		diffs = append(diffs, history.Titled(apply.Title(step.Object)))
	}
	result["updated_image_streams"] = updated
	if len(paths) > 0 {
		diffs = append(diffs, ansible.Diff{Before: map[string]any{"paths": paths}, After: map[string]any{}}.Titled("Registry"))
	}
	if ofImages, _ := result["diff"].([]ansible.Diff); withDiff && len(diffs) > 0 {
		result["diff"] = append(diffs, ofImages...)
	}
}
