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

// Plan is what would go. It is carried out in this order: the Streams, a second survey, the registry's Paths, the Images.
// So no stream ever offers an image whose data is gone, and an Image outlives the blobs that only it can name.
type Plan struct {
	Streams apply.ChangeSet
	// Paths are the registry's layer links, manifests and blobs.
	Paths  []string
	Images apply.ChangeSet

	survey *survey
	// dropped has the revisions that each repository loses.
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

// NewPlan reads the cluster, and changes nothing.
func NewPlan(ctx context.Context, client *cluster.Client, policy Policy) (*Plan, error) {
	s, err := takeSurvey(ctx, client, policy)
	if err != nil {
		return nil, err
	}
	return s.plan()
}

func (s *survey) plan() (*Plan, error) {
	p := &Plan{survey: s, dropped: map[string]sets.Set[revision]{}}
	candidates := sets.New[string]()
	if s.Namespace == "" {
		candidates = sets.KeySet(s.images)
	}
	remaining := slices.Clone(s.streams)
	for i, listed := range s.streams {
		dropped := s.prunable(listed)
		if len(dropped) == 0 || s.Namespace != "" && !slices.ContainsFunc(imagesOf(dropped), s.exists) {
			continue
		}
		var err error
		remaining[i], err = without(listed.object, dropped)
		if err != nil {
			return nil, err
		}
		p.Streams = append(p.Streams, apply.StatusChange(s.streamKind, listed.object, remaining[i].object))
		p.dropped[listed.repository()] = dropped
		maps.Copy(candidates, s.reach(imagesOf(dropped)...))
	}
	p.collect(s, remaining, candidates)
	return p, nil
}

func imagesOf(revisions sets.Set[revision]) []string {
	var digests []string
	for r := range revisions {
		digests = append(digests, r.image)
	}
	return digests
}

// reach returns what may go along with the images that a stream loses.
// With a namespace, that is no more than those images: a manifest list's children wait for a prune of the whole cluster.
func (s *survey) reach(lost ...string) sets.Set[string] {
	if s.Namespace != "" {
		return sets.New(lost...)
	}
	return s.withChildren(lost...)
}

func (s *survey) exists(digest string) bool {
	_, found := s.images[digest]
	return found
}

// prunable returns the revisions that a stream can lose.
func (s *survey) prunable(from stream) sets.Set[revision] {
	dropped := sets.New[revision]()
	if s.Namespace != "" && from.Namespace != s.Namespace || from.CreationTimestamp.After(s.Cutoff) {
		return dropped
	}
	limit, limited := s.limits[from.Namespace]
	for _, tag := range from.Status.Tags {
		olderStays := false
		for i, event := range slices.Backward(tag.Items) {
			found, exists := s.images[event.Image]
			stays := event.Created.After(s.Cutoff) || s.held(event.Image)
			if s.OverSizeLimit {
				stays = stays || exists && (!limited || found.size <= limit)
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

// collect sets Images and Paths to the candidates, and the data, that nothing needs once the streams are as given.
func (p *Plan) collect(now *survey, streams []stream, candidates sets.Set[string]) {
	var needed, arrived []string
	offered := map[string][]string{}
	for _, s := range streams {
		offered[s.repository()] = s.digests()
		needed = append(needed, s.digests()...)
	}
	for digest, found := range now.images {
		before, known := p.survey.images[digest]
		if !known || before.object.GetUID() != found.object.GetUID() {
			// It may be on its way into any stream.
			arrived = append(arrived, digest)
		} else if !candidates.Has(digest) || now.held(digest) || found.object.GetDeletionTimestamp() != nil {
			needed = append(needed, digest)
		}
	}
	p.Paths = nil
	p.Images = nil
	existing := sets.KeySet(now.images)
	for _, repository := range slices.Sorted(maps.Keys(p.dropped)) {
		lost := imagesOf(p.dropped[repository])
		held := slices.DeleteFunc(slices.Clone(lost), func(digest string) bool { return !now.held(digest) })
		kept := now.withChildren(slices.Concat(offered[repository], arrived, held)...)
		gone := now.reach(lost...).Difference(kept).Intersection(existing)
		p.addPaths("/v2/"+repository+"/blobs/", now.blobsOf(gone).Difference(now.blobsOf(kept)))
		p.addPaths("/v2/"+repository+"/manifests/", gone)
	}
	kept := now.withChildren(append(needed, arrived...)...)
	gone := existing.Difference(kept)
	// The registry stores a manifest as a blob too.
	p.addPaths("/admin/blobs/", now.blobsOf(gone).Union(gone).Difference(now.blobsOf(kept).Union(kept)))
	for _, digest := range sets.List(gone) {
		p.Images.PlanDelete(now.imageKind, now.images[digest].object)
	}
}

func (p *Plan) addPaths(prefix string, digests sets.Set[string]) {
	for _, digest := range sets.List(digests) {
		if isDigest(digest) {
			p.Paths = append(p.Paths, prefix+digest)
		}
	}
}

// Release does all that comes before deleting the Images. It leaves in Streams and Paths what it did, and after an error no Images.
// With no access, the registry's data stays.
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
		err = p.confirm(ctx, client)
	}
	if err == nil && registry != nil {
		deleted, err = registry.Delete(ctx, p.Paths)
	}
	return err
}

// confirm reads the cluster again, after the streams were trimmed, and spares whatever has come into use meanwhile.
func (p *Plan) confirm(ctx context.Context, client *cluster.Client) error {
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
	p.collect(now, now.streams, planned)
	return nil
}
