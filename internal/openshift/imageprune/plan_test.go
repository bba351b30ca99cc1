package imageprune

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"
)

// expand replaces $OLD and $NEW with times on either side of the cutoff, and a name such as $a with a digest of a's.
func expand(text string) string {
	return os.Expand(text, func(name string) string {
		switch name {
		case "OLD":
			return "2020-01-01T00:00:00Z"
		case "NEW":
			return "2022-01-01T00:00:00Z"
		}
		return "sha256:" + strings.Repeat(name, 64)
	})
}

// planFor returns the plan for a cluster that holds the objects, which are YAML for expand.
func planFor(t rapid.TB, policy Policy, objects ...string) *Plan {
	t.Helper()
	policy.Cutoff = time.Date(2021, 1, 1, 0, 0, 0, 0, time.UTC)
	s := &survey{Policy: policy, images: map[string]image{}, used: newUses()}
	for _, text := range objects {
		object := new(unstructured.Unstructured)
		err := yaml.Unmarshal([]byte(expand(text)), object)
		switch object.GetKind() {
		case "Image":
			err = s.addImage(object)
		case "ImageStream":
			err = s.addStream(object)
		default:
			s.used.add(object, "spec")
		}
		if err != nil || len(s.used.invalid) > 0 {
			t.Fatalf("%s: %v %v", text, err, s.used.invalid)
		}
	}
	s.used.resolveTags(s.streams)
	plan, err := s.plan()
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

// deletedBy returns the first letter of the digest of each image that the plan deletes.
func deletedBy(plan *Plan) (names string) {
	for _, step := range plan.Images {
		names += step.Object.GetName()[7:8]
	}
	return names
}

func TestPlanKeepsImagesInUse(t *testing.T) {
	cluster := []string{
		"{kind: Image, metadata: {name: $a}}",
		"{kind: Image, metadata: {name: $b}, dockerImageManifests: [{digest: $c}]}",
		"{kind: Image, metadata: {name: $c}}",
		"{kind: ImageStream, metadata: {name: web, namespace: shop}, status: {tags: [{tag: latest, items: [{image: $a}, {image: $b}]}]}}",
	}
	const trigger = `'[{"from": {"kind": "ImageStreamTag", "name": "web:latest", "namespace": "shop"}}]'`
	for user, want := range map[string]string{
		"spec: {containers: [{image: ' '}, {image: 'web:other'}, {image: other/web}]}":                        "abc",
		"spec: {containers: [{image: web}]}":                                                                  "abc",
		"metadata: {namespace: shop}, spec: {containers: [{image: web}]}":                                     "bc",
		"spec: {initContainers: [{image: 'any.test:5000/shop/web'}]}":                                         "bc",
		"spec: {ephemeralContainers: [{image: 'any.test/a/b/c:1@$a'}]}":                                       "bc",
		"spec: {volumes: [{image: {reference: 'x@$a'}}]}":                                                     "bc",
		"status: {phase: Succeeded, containerStatuses: [{imageID: 'docker-pullable://x@$a'}]}":                "bc",
		"metadata: {annotations: {image.openshift.io/triggers: " + trigger + "}}":                             "bc",
		"spec: {triggers: [{imageChangeParams: {from: {name: 'web:latest', namespace: shop}}}]}":              "bc",
		"spec: {triggers: [{imageChange: {from: {kind: ImageStreamTag, name: web, namespace: shop}}}]}":       "bc",
		"spec: {source: {images: [{from: {kind: ImageStreamImage, name: 'web@$a'}}]}}":                        "bc",
		"spec: {strategy: {customStrategy: {from: {kind: DockerImage, name: 'any.test/shop/web:latest'}}}}":   "bc",
		"spec: {containers: [{name: a child keeps its list and so the newest revision, image: 'shop/x@$c'}]}": "",
	} {
		if got := deletedBy(planFor(t, Policy{Imported: true}, append(cluster, "{kind: User, "+user+"}")...)); got != want {
			t.Errorf("with %s, %q is deleted, not %q", user, got, want)
		}
	}
}

func TestPlanWithNamespace(t *testing.T) {
	cluster := []string{
		"{kind: Image, metadata: {name: $a}}",
		"{kind: Image, metadata: {name: $b}, dockerImageManifests: [{digest: $c}]}",
		"{kind: Image, metadata: {name: $c}, dockerImageLayers: [{name: $1}]}",
		"{kind: ImageStream, metadata: {name: web, namespace: shop}, status: {tags: [{tag: latest, items: [{image: $b}]}]}}",
		"{kind: ImageStream, metadata: {name: dangling, namespace: shop}, status: {tags: [{tag: latest, items: [{image: $d}]}]}}",
	}
	plan := planFor(t, Policy{Imported: true, Namespace: "shop"}, cluster...)
	wantPaths := expand("/v2/shop/web/manifests/$b /admin/blobs/$b")
	if deletedBy(plan) != "b" || len(plan.Streams) != 1 || strings.Join(plan.Paths, " ") != wantPaths {
		t.Errorf("the plan deletes %q and %q, and trims %d streams", deletedBy(plan), plan.Paths, len(plan.Streams))
	}
	plan = planFor(t, Policy{Imported: true}, cluster...)
	if deletedBy(plan) != "abc" || len(plan.Streams) != 2 {
		t.Errorf("with no namespace, the plan deletes %q, and trims %d streams", deletedBy(plan), len(plan.Streams))
	}
}

func TestPlanNeverBreaksRemainingImages(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := strings.Split("abcdef", "")
		when := rapid.SampledFrom([]string{"$OLD", "$OLD", "$OLD", "$NEW"})
		some := func(format string, from []string) string {
			var items []string
			for _, name := range rapid.SliceOfN(rapid.SampledFrom(from), 0, 2).Draw(t, format) {
				items = append(items, fmt.Sprintf(format, name))
			}
			return "[" + strings.Join(items, ",") + "]"
		}
		objects := []string{"{kind: Pod, spec: {containers: " + some("{image: 'x@$%s'}", names) + "}}"}
		for _, name := range names[1:] {
			objects = append(objects, fmt.Sprintf("{kind: Image, metadata: {name: $%s, creationTimestamp: '%s'}, "+
				"dockerImageLayers: %s, dockerImageManifests: %s}",
				name, when.Draw(t, "made"), some("{name: $%s}", strings.Split("1234", "")), some("{digest: $%s}", names[4:])))
		}
		for _, namespace := range []string{"shop", "bank"} {
			objects = append(objects, fmt.Sprintf("{kind: ImageStream, metadata: {name: web, namespace: %s}, "+
				"status: {tags: [{tag: a, items: %s}, {tag: b, items: %s}]}}",
				namespace, some("{image: $%s}", names), some("{image: $%s, created: '"+when.Draw(t, "tagged")+"'}", names)))
		}
		plan := planFor(t, Policy{Imported: true, Namespace: rapid.SampledFrom([]string{"", "shop"}).Draw(t, "namespace")}, objects...)
		checkWhatStays(t, plan)
	})
}

// checkWhatStays fails if the plan deletes a young image, or any part of an image that is kept.
func checkWhatStays(t *rapid.T, plan *Plan) {
	s := plan.survey
	paths := sets.New(plan.Paths...)
	staying := sets.KeySet(s.images)
	for _, step := range plan.Images {
		staying.Delete(step.Object.GetName())
		if step.Object.GetCreationTimestamp().After(s.Cutoff) {
			t.Fatalf("%s is young", step.Object.GetName())
		}
	}
	wantWhole := func(prefixes []string, digests ...string) {
		for digest := range s.withChildren(digests...) {
			found, exists := s.images[digest]
			for _, part := range append([]string{digest}, found.blobs...) {
				losesData := slices.ContainsFunc(prefixes, func(prefix string) bool { return paths.Has(path.Join(prefix, part)) })
				if (exists && !staying.Has(digest)) || losesData {
					t.Fatalf("%s loses %s", digest, part)
				}
			}
		}
	}
	wantWhole([]string{"/admin/blobs"}, sets.List(staying.Union(s.used.digests))...)
	for _, before := range s.streams {
		after, err := withoutRevisions(before.object, plan.dropped[before.repository()])
		if err != nil || s.Namespace == "shop" && before.Namespace == "bank" && !slices.Equal(before.digests(), after.digests()) {
			t.Fatalf("%s: %v, and %v is left", before.repository(), err, after.digests())
		}
		wantWhole([]string{"/v2/" + after.repository() + "/blobs", "/v2/" + after.repository() + "/manifests"}, after.digests()...)
	}
}

func TestRegistryURLIgnoresUserChosenHosts(t *testing.T) {
	const (
		own    = "{kind: ImageStream, status: {dockerImageRepository: 'own.test:5000/a/b'}}"
		chosen = "{kind: ImageStream, spec: {dockerImageRepository: other.test/a/b}, status: {dockerImageRepository: other.test/a/b}}"
		pushed = "{kind: Image, metadata: {name: $a, annotations: {openshift.io/image.managed: 'true'}}, " +
			"dockerImageReference: pushed.test/a/b}"
		pulled = "{kind: Image, metadata: {name: $b}, dockerImageReference: other.test/a/b}"
	)
	for want, objects := range map[string][]string{
		"https://own.test:5000": {own, chosen, pushed, pulled},
		"https://pushed.test":   {chosen, pushed, pulled},
		"<nil>":                 {chosen, pulled},
	} {
		if got, err := planFor(t, Policy{}, objects...).survey.registryURL(); fmt.Sprint(got) != want {
			t.Errorf("got %v and %v, want %s", got, err, want)
		}
	}
}
