package testopenshift

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	imagev1 "github.com/openshift/api/image/v1"
	"github.com/openshift/library-go/pkg/image/reference"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	"kubeplay/internal/base/nested"
)

func init() {
	features = append(features, func(s *Server) {
		imports := metav1.APIResource{Name: "imagestreamimports", Kind: "ImageStreamImport", Namespaced: true, Verbs: []string{"create"}}
		s.advertise("image", imports, streamTags, imageTags, signatures)
		s.api.HandleFunc("POST /apis/image.openshift.io/v1/namespaces/{namespace}/imagestreamimports", s.serveImport)
	})
}

// serveImport handles the creation of an ImageStreamImport.
func (s *Server) serveImport(w http.ResponseWriter, r *http.Request) {
	var request imagev1.ImageStreamImport
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		writeError(w, err)
		return
	}
	request.Namespace = r.PathValue("namespace")
	if err := s.importImages(r.Context(), &request); err != nil {
		writeError(w, err)
		return
	}
	writeJSON(w, http.StatusCreated, &request)
}

// registries is a fake of the image registries, so that an import reaches no network: it maps HOST/PATH:TAG to any text,
// whose hash is the image's digest. A test keeps it under the key images of the ConfigMap registries in its namespace.
// The host plain.test has no valid certificate.
type registries map[string]string

// registries reads the fake registries that a test has put in its namespace.
func (s *Server) registries(ctx context.Context, namespace string) (known registries, err error) {
	configMaps := s.Cluster.Resource(corev1.SchemeGroupVersion.WithResource("configmaps")).Namespace(namespace)
	config, err := configMaps.Get(ctx, "registries", metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	text := nested.Text(config.Object, "data", "images")
	err = yaml.Unmarshal([]byte(text), &known)
	return known, err
}

// fetch returns the status of importing one image, which has the Image if that succeeded.
func (known registries) fetch(name string, policy imagev1.TagImportPolicy) imagev1.ImageImportStatus {
	ref, err := reference.Parse(name)
	if err != nil {
		return imagev1.ImageImportStatus{Status: apierrors.NewBadRequest(err.Error()).ErrStatus}
	}
	ref = ref.DockerClientDefaults()
	found := imagev1.ImageImportStatus{Tag: ref.Tag}
	content, exists := known[ref.Exact()]
	switch {
	case ref.Registry == "plain.test" && !policy.Insecure:
		found.Status = apierrors.NewInternalError(fmt.Errorf("%s: server gave HTTP response to HTTPS client", name)).ErrStatus
	case !exists:
		found.Status = apierrors.NewNotFound(imagev1.Resource("dockerimage"), name).ErrStatus
	default:
		digest := fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(content)))
		found.Status.Status = metav1.StatusSuccess
		const metadata = `{"kind": "DockerImage", "apiVersion": "image.openshift.io/1.0", "Size": 1000}`
		found.Image = &imagev1.Image{
			ObjectMeta:           metav1.ObjectMeta{Name: digest},
			DockerImageReference: ref.AsRepository().Exact() + "@" + digest,
			DockerImageMetadata:  runtime.RawExtension{Raw: []byte(metadata)},
			DockerImageLayers:    []imagev1.ImageLayer{{Name: fmt.Sprintf("sha256:%x", sha256.Sum256([]byte("layer of "+content)))}},
		}
	}
	return found
}

// importImages fills in the request's status.
// It stores the images and the stream only if spec.import is set, and then even in a dry run.
func (s *Server) importImages(ctx context.Context, request *imagev1.ImageStreamImport) error {
	known, err := s.registries(ctx, request.Namespace)
	if err != nil {
		return err
	}
	stream, err := s.streamFor(ctx, request)
	if err != nil {
		return err
	}
	for _, image := range request.Spec.Images {
		found := known.fetch(image.From.Name, image.ImportPolicy)
		request.Status.Images = append(request.Status.Images, found) // With the source's tag.
		if image.To != nil {
			found.Tag = image.To.Name
		}
		recordImport(stream, image, found)
	}
	if all := request.Spec.Repository; all != nil {
		status := &imagev1.RepositoryImportStatus{Status: apierrors.NewNotFound(imagev1.Resource("dockerimage"), all.From.Name).ErrStatus}
		repository, _ := reference.Parse(all.From.Name) // What is not a name matches nothing.
		for _, name := range slices.Sorted(maps.Keys(known)) {
			if strings.HasPrefix(name, repository.AsRepository().Exact()+":") {
				found := known.fetch(name, all.ImportPolicy)
				status.Status = metav1.Status{Status: metav1.StatusSuccess}
				status.Images = append(status.Images, found)
				recordImport(stream, imagev1.ImageImportSpec{
					From:            corev1.ObjectReference{Kind: "DockerImage", Name: name},
					ImportPolicy:    all.ImportPolicy,
					ReferencePolicy: all.ReferencePolicy,
				}, found)
			}
		}
		request.Status.Repository = status
	}
	if !request.Spec.Import {
		return nil
	}
	imported := request.Status.Images
	if request.Status.Repository != nil {
		imported = slices.Concat(imported, request.Status.Repository.Images)
	}
	for _, found := range imported {
		if err := s.storeImage(ctx, found.Image); err != nil {
			return err
		}
	}
	request.Status.Import, err = s.saveStream(ctx, stream)
	return err
}

// streamFor returns the stream that an import writes to, or a new one. It enforces the request's resourceVersion precondition.
func (s *Server) streamFor(ctx context.Context, request *imagev1.ImageStreamImport) (*imagev1.ImageStream, error) {
	stream := newStream(request.Namespace, request.Name)
	live, err := s.objects("image", "imagestreams").Namespace(request.Namespace).Get(ctx, request.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err) && request.ResourceVersion == "":
		return stream, nil
	case err != nil:
		return nil, err
	case request.ResourceVersion != "" && request.ResourceVersion != live.GetResourceVersion():
		return nil, apierrors.NewConflict(imagev1.Resource("imagestream"), request.Name, errors.New("the image stream was updated"))
	}
	return stream, runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, stream)
}

// recordImport adds the result of one import to a stream, as OpenShift does. A failed import still creates its tag.
// A successful one sets the import policy, but sets the source and the reference policy only if the image is new.
func recordImport(stream *imagev1.ImageStream, image imagev1.ImageImportSpec, found imagev1.ImageImportStatus) {
	desired := imagev1.TagReference{
		Name:            found.Tag,
		From:            &image.From,
		ImportPolicy:    image.ImportPolicy,
		ReferencePolicy: image.ReferencePolicy,
	}
	desired.ReferencePolicy.Type = cmp.Or(desired.ReferencePolicy.Type, imagev1.SourceTagReferencePolicy)
	index := slices.IndexFunc(stream.Spec.Tags, func(tag imagev1.TagReference) bool { return tag.Name == found.Tag })
	if index < 0 {
		index = len(stream.Spec.Tags)
		stream.Spec.Tags = append(stream.Spec.Tags, desired)
	}
	if found.Image == nil {
		return
	}
	tag := &stream.Spec.Tags[index]
	tag.ImportPolicy = desired.ImportPolicy
	index = slices.IndexFunc(stream.Status.Tags, func(events imagev1.NamedTagEventList) bool { return events.Tag == found.Tag })
	if index < 0 {
		index = len(stream.Status.Tags)
		stream.Status.Tags = append(stream.Status.Tags, imagev1.NamedTagEventList{Tag: found.Tag})
	}
	history := &stream.Status.Tags[index]
	if len(history.Items) == 0 || history.Items[0].DockerImageReference != found.Image.DockerImageReference {
		tag.From = desired.From
		tag.ReferencePolicy = desired.ReferencePolicy
		history.Items = slices.Insert(history.Items, 0, imagev1.TagEvent{
			Created: metav1.Now(), DockerImageReference: found.Image.DockerImageReference, Image: found.Image.Name,
		})
	}
}
