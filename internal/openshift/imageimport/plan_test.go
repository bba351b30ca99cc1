package imageimport

import (
	"strings"
	"testing"

	imagev1 "github.com/openshift/api/image/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"kubeplay/internal/openshift/internal/fakeapi"
	"kubeplay/tests/rig/testvalue"
)

func TestParseTarget(t *testing.T) {
	for name, want := range map[string]Target{
		"web":                          {Stream: "web"},
		"web:1":                        {Stream: "web", Tag: "1"},
		"registry.test:5000/a/web":     {Stream: "web"},
		"registry.test:5000/a/web:1.2": {Stream: "web", Tag: "1.2"},
	} {
		want.fullName = name
		if got, err := ParseTarget(name); err != nil || got != want {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
	for name, want := range map[string]string{"web@sha256:a": "Cannot import by ID", ":1": "is not STREAM", "a:b:c": "is not STREAM"} {
		_, err := ParseTarget(name)
		testvalue.WantError(t, err, want)
	}
}

// summarize writes each request of a spec as TAG=SOURCE, with * for a repository's tag, followed by its policies.
func summarize(spec imagev1.ImageStreamImportSpec) string {
	var requests []string
	add := func(tag, source string, policy imagev1.TagImportPolicy, reference imagev1.TagReferencePolicy) {
		request := tag + "=" + source
		if policy.Insecure {
			request += " insecure"
		}
		if policy.Scheduled {
			request += " scheduled"
		}
		if reference.Type == imagev1.LocalTagReferencePolicy {
			request += " local"
		}
		requests = append(requests, request)
	}
	if all := spec.Repository; all != nil {
		add("*", all.From.Name, all.ImportPolicy, all.ReferencePolicy)
	}
	for _, image := range spec.Images {
		add(image.To.Name, image.From.Name, image.ImportPolicy, image.ReferencePolicy)
	}
	return strings.Join(requests, ", ")
}

func TestImportSpec(t *testing.T) {
	const (
		bare   = "metadata: {name: web, namespace: shop}"
		mirror = bare + ", spec: {dockerImageRepository: r.test/web}"
		tagged = bare + `, spec: {tags: [
			{name: a, from: {kind: DockerImage, name: 'r.test/web:a'}},
			{name: b, from: {kind: DockerImage, name: 'r.test/web:b'}, importPolicy: {insecure: true}},
			{name: alias, from: {kind: ImageStreamTag, name: 'web:a'}},
			{name: dangling, from: {kind: ImageStreamTag, name: gone}},
			{name: loop, from: {kind: ImageStreamTag, name: loop}},
			{name: foreign, from: {kind: ImageStreamTag, name: 'db:a'}}]}`
	)
	for name, c := range map[string]struct {
		importer                      Importer
		stream, target, want, wantErr string
	}{
		"new stream":          {target: "r.test/web:1", want: "1=r.test/web:1"},
		"new stream, source":  {importer: Importer{Source: "r.test/x"}, target: "web", want: "latest=r.test/x"},
		"new stream, all":     {importer: Importer{All: true}, target: "r.test/web", want: "*=r.test/web"},
		"stream's repository": {stream: mirror, target: "web", want: "latest=r.test/web"},
		"all external tags": {
			importer: Importer{All: true}, stream: tagged, target: "web", want: "a=r.test/web:a, b=r.test/web:b insecure",
		},
		"a tag overrides all":  {importer: Importer{All: true}, stream: tagged, target: "web:a", want: "a=r.test/web:a"},
		"alias":                {stream: tagged, target: "web:alias", want: "a=r.test/web:a"},
		"validate_certs wins":  {importer: Importer{ValidateCerts: new(true)}, stream: tagged, target: "web:b", want: "b=r.test/web:b"},
		"the task's policies":  {importer: Importer{Scheduled: true, Local: true}, target: "web", want: "latest=web scheduled local"},
		"nothing to import":    {importer: Importer{All: true}, stream: bare, target: "web", wantErr: "does not have tags"},
		"missing tag":          {stream: tagged, target: "web:c", wantErr: "the tag c does not exist"},
		"dangling alias":       {importer: Importer{Source: "x"}, stream: tagged, target: "web:dangling", wantErr: "gone does not exist"},
		"circular alias":       {stream: tagged, target: "web:loop", wantErr: "leads back to itself"},
		"another stream's tag": {stream: tagged, target: "web:foreign", wantErr: "points to no external image"},
		"different source":     {importer: Importer{Source: "x"}, stream: tagged, target: "web:a", wantErr: "cannot change the source"},
	} {
		t.Run(name, func(t *testing.T) {
			var stream imagev1.ImageStream
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fakeapi.Object(t, c.stream).Object, &stream); err != nil {
				t.Fatal(err)
			}
			target, err := ParseTarget(c.target)
			if err != nil {
				t.Fatal(err)
			}
			spec, err := c.importer.importSpec(target, &stream)
			if c.wantErr != "" {
				testvalue.WantError(t, err, c.wantErr)
			} else if got := summarize(spec); err != nil || got != c.want {
				t.Errorf("got %q, %v; want %q", got, err, c.want)
			}
		})
	}
}
