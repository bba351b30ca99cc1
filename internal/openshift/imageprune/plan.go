package imageprune

import (
	"context"
	"maps"
	"slices"

	imagev1 "github.com/openshift/api/image/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"kubeplay/internal/apply"
	"kubeplay/internal/cluster"
)

// Plan lists what to remove. It is carried out in this order: the Streams, a second survey, the registry's Paths, the Images.
// That way no stream refers to an image whose data is gone, and no Image is deleted before its blobs, which only it lists.
type Plan struct {
	// Streams are the updates that trim the tag histories of ImageStreams.
	Streams apply.ChangeSet
	// Paths are the registry's URL paths of the layer links, manifests and blobs to delete.
	Paths  []string
	Images apply.ChangeSet

	survey *survey
	// dropped holds the revisions to remove from each stream, by NAMESPACE/NAME.
	dropped map[string]sets.Set[revision]
}

// revision is an entry in a tag's history.
type revision struct {
	tag, image          string
	created, generation int64
}

func revisionOf(tag string, event imagev1.TagEvent) revision {
	return revision{tag: tag, image: event.Image, created: event.Created.Unix(), generation: event.Generation}
}

// NewPlan reads the cluster and works out what the policy allows to be removed. It changes nothing.
func NewPlan(ctx context.Context, client *cluster.Client, policy Policy) (*Plan, error) {
	s, err := takeSurvey(ctx, client, policy)
	if err != nil {
		return nil, err
	}
	return s.plan()
}

// plan works out the revisions to drop from each stream, and then the images and registry data that nothing needs any more.
func (s *survey) plan() (*Plan, error) {
	p := &Plan{survey: s, dropped: map[string]sets.Set[revision]{}}
	candidates := sets.New[string]()
	if s.Namespace == "" {
		candidates = sets.KeySet(s.images)
	}
	remaining := slices.Clone(s.streams)
	for i, listed := range s.streams {
		dropped := s.prunable(listed)
		// A prune of one namespace leaves a stream alone if it would lose only revisions whose Images are already gone.
		onlyDangling := !slices.ContainsFunc(imagesOf(dropped), s.exists)
		if len(dropped) == 0 || (s.Namespace != "" && onlyDangling) {
			continue
		}
		var err error
		remaining[i], err = withoutRevisions(listed.object, dropped)
		if err != nil {
			return nil, err
		}
		p.Streams = append(p.Streams, apply.StatusChange(s.streamKind, listed.object, remaining[i].object))
		p.dropped[listed.repository()] = dropped
		maps.Copy(candidates, s.candidatesFor(imagesOf(dropped)...))
	}
	p.planDeletions(s, remaining, candidates)
	return p, nil
}

func imagesOf(revisions sets.Set[revision]) []string {
	var digests []string
	for r := range revisions {
		digests = append(digests, r.image)
	}
	return digests
}

// candidatesFor returns the images that may be deleted when a stream loses these: they, and the children of manifest lists.
// With a namespace it omits the children, which are left for a prune of the whole cluster.
func (s *survey) candidatesFor(lost ...string) sets.Set[string] {
	if s.Namespace != "" {
		return sets.New(lost...)
	}
	return s.withChildren(lost...)
}

func (s *survey) exists(digest string) bool {
	_, found := s.images[digest]
	return found
}

// prunable returns the revisions that the policy allows to be removed from a stream.
func (s *survey) prunable(from stream) sets.Set[revision] {
	dropped := sets.New[revision]()
	outOfScope := s.Namespace != "" && from.Namespace != s.Namespace
	if outOfScope || from.CreationTimestamp.After(s.Cutoff) {
		return dropped
	}
	limit, limited := s.limits[from.Namespace]
	for _, tag := range from.Status.Tags {
		olderStays := false
		for i, event := range slices.Backward(tag.Items) {
			found, exists := s.images[event.Image]
			stays := event.Created.After(s.Cutoff) || s.isProtected(event.Image)
			if s.OverSizeLimit {
				withinLimit := !limited || found.size <= limit
				stays = stays || (exists && withinLimit)
			} else if i == 0 && exists {
				// Without its newest revision the tag would move back to an older one, and triggers would deploy that.
				stays = stays || olderStays
			}
			olderStays = olderStays || stays
			if !stays {
				dropped.Insert(revisionOf(tag.Tag, event))
			}
		}
	}
	return dropped
}

// planDeletions sets Images and Paths to the candidates and the registry data that nothing needs, given the survey now and
// these streams. It keeps any image that has appeared since the plan's own survey.
func (p *Plan) planDeletions(now *survey, streams []stream, candidates sets.Set[string]) {
	var needed, newImages []string
	inRepository := map[string][]string{}
	for _, s := range streams {
		inRepository[s.repository()] = s.digests()
		needed = append(needed, s.digests()...)
	}
	for digest, found := range now.images {
		before, known := p.survey.images[digest]
		if !known || before.object.GetUID() != found.object.GetUID() {
			// It may be on its way into any stream.
			newImages = append(newImages, digest)
		} else if !candidates.Has(digest) || now.isProtected(digest) || found.object.GetDeletionTimestamp() != nil {
			needed = append(needed, digest)
		}
	}
	p.Paths = nil
	p.Images = nil
	existing := sets.KeySet(now.images)
	for _, repository := range slices.Sorted(maps.Keys(p.dropped)) {
		lost := imagesOf(p.dropped[repository])
		protected := slices.DeleteFunc(slices.Clone(lost), func(digest string) bool { return !now.isProtected(digest) })
		kept := now.withChildren(slices.Concat(inRepository[repository], newImages, protected)...)
		gone := now.candidatesFor(lost...).Difference(kept).Intersection(existing)
		p.addPaths("/v2/"+repository+"/blobs/", now.blobsOf(gone).Difference(now.blobsOf(kept)))
		p.addPaths("/v2/"+repository+"/manifests/", gone)
	}
	kept := now.withChildren(append(needed, newImages...)...)
	gone := existing.Difference(kept)
	// The registry stores a manifest as a blob too.
	p.addPaths("/admin/blobs/", now.blobsOf(gone).Union(gone).Difference(now.blobsOf(kept).Union(kept)))
	for _, digest := range sets.List(gone) {
		p.Images.PlanDelete(now.imageKind, now.images[digest].object)
	}
}

// addPaths adds a registry path for each digest, in sorted order. It skips malformed digests.
func (p *Plan) addPaths(prefix string, digests sets.Set[string]) {
	for _, digest := range sets.List(digests) {
		if isDigest(digest) {
			p.Paths = append(p.Paths, prefix+digest)
		}
	}
}

// Release carries out every step before the deletion of the Images: it trims the streams, surveys again, and deletes the
// registry's data. If access is nil, it leaves the registry alone. Afterwards Streams and Paths hold only what was done, and
// Images is empty if there was an error.
func (p *Plan) Release(ctx context.Context, client *cluster.Client, access *RegistryOptions) (err error) {
	deleted := 0
	defer func() {
		p.Paths = p.Paths[:deleted]
		if err != nil {
			p.Images = nil
		}
	}()
	var registry *Registry
	if access != nil && len(p.Paths) > 0 {
		registry, err = p.openRegistry(ctx, client, *access)
		if err != nil {
			p.Streams = nil
			return err
		}
		defer registry.Close()
	}
	p.Streams, err = p.trimStreams(ctx, client)
	if err == nil {
		err = p.recheck(ctx, client)
	}
	if err == nil && registry != nil {
		deleted, err = registry.Delete(ctx, p.Paths)
	}
	return err
}

// recheck surveys the cluster again after the streams were trimmed, and takes whatever has come into use out of the plan.
func (p *Plan) recheck(ctx context.Context, client *cluster.Client) error {
	if len(p.Paths)+len(p.Images) == 0 {
		return nil
	}
	now, err := takeSurvey(ctx, client, p.survey.Policy)
	if err != nil {
		return err
	}
	planned := sets.New[string]()
	for _, change := range p.Images {
		planned.Insert(change.Object.GetName())
	}
	p.planDeletions(now, now.streams, planned)
	return nil
}
