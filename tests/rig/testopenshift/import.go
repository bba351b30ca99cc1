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
		s.advertise("image", metav1.APIResource{Name: "imagestreamimports", Kind: "ImageStreamImport", Namespaced: true, Verbs: []string{"create"}},
			streamTags, imageTags, signatures)
		s.api.HandleFunc("POST /apis/image.openshift.io/v1/namespaces/{namespace}/imagestreamimports", func(w http.ResponseWriter, r *http.Request) {
			var request imagev1.ImageStreamImport
			err := json.NewDecoder(r.Body).Decode(&request)
			if err == nil {
				request.Namespace = r.PathValue("namespace")
				err = s.importImages(r.Context(), &request)
			}
			if err != nil {
				refuse(w, err)
				return
			}
			answer(w, http.StatusCreated, &request)
		})
	})
}

// registries stands for the outside world, so that an import reaches no network: it maps HOST/PATH:TAG to any text,
// whose hash is the image's digest. A test keeps it under the key images of the ConfigMap registries in its namespace.
// The host plain.test has no valid certificate.
type registries map[string]string

func (s *Server) registries(ctx context.Context, namespace string) (known registries, err error) {
	config, err := s.Cluster.Resource(corev1.SchemeGroupVersion.WithResource("configmaps")).Namespace(namespace).Get(ctx, "registries", metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	text := nested.Text(config.Object, "data", "images")
	err = yaml.Unmarshal([]byte(text), &known)
	return known, err
}

func (known registries) fetch(name string, policy imagev1.TagImportPolicy) imagev1.ImageImportStatus {
	wanted, err := reference.Parse(name)
	if err != nil {
		return imagev1.ImageImportStatus{Status: apierrors.NewBadRequest(err.Error()).ErrStatus}
	}
	wanted = wanted.DockerClientDefaults()
	found := imagev1.ImageImportStatus{Tag: wanted.Tag}
	content, exists := known[wanted.Exact()]
	switch {
	case wanted.Registry == "plain.test" && !policy.Insecure:
		found.Status = apierrors.NewInternalError(fmt.Errorf("%s: server gave HTTP response to HTTPS client", name)).ErrStatus
	case !exists:
		found.Status = apierrors.NewNotFound(imagev1.Resource("dockerimage"), name).ErrStatus
	default:
		digest := fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(content)))
		found.Status.Status = metav1.StatusSuccess
		found.Image = &imagev1.Image{
			ObjectMeta: metav1.ObjectMeta{Name: digest}, DockerImageReference: wanted.AsRepository().Exact() + "@" + digest,
			DockerImageMetadata: runtime.RawExtension{Raw: []byte(`{"kind": "DockerImage", "apiVersion": "image.openshift.io/1.0", "Size": 1000}`)},
			DockerImageLayers:   []imagev1.ImageLayer{{Name: fmt.Sprintf("sha256:%x", sha256.Sum256([]byte("layer of "+content)))}},
		}
	}
	return found
}

// importImages fills in the request's status. It stores only for spec.import, and then even in a dry run.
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
					From: corev1.ObjectReference{Kind: "DockerImage", Name: name}, ImportPolicy: all.ImportPolicy, ReferencePolicy: all.ReferencePolicy,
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

// recordImport follows OpenShift: the import policy is always set, but the source and the reference policy
// only with a new image. A failure still makes its tag.
func recordImport(stream *imagev1.ImageStream, image imagev1.ImageImportSpec, found imagev1.ImageImportStatus) {
	wanted := imagev1.TagReference{Name: found.Tag, From: &image.From, ImportPolicy: image.ImportPolicy, ReferencePolicy: image.ReferencePolicy}
	wanted.ReferencePolicy.Type = cmp.Or(wanted.ReferencePolicy.Type, imagev1.SourceTagReferencePolicy)
	at := slices.IndexFunc(stream.Spec.Tags, func(tag imagev1.TagReference) bool { return tag.Name == found.Tag })
	if at < 0 {
		at = len(stream.Spec.Tags)
		stream.Spec.Tags = append(stream.Spec.Tags, wanted)
	}
	if found.Image == nil {
		return
	}
	tag := &stream.Spec.Tags[at]
	tag.ImportPolicy = wanted.ImportPolicy
	at = slices.IndexFunc(stream.Status.Tags, func(events imagev1.NamedTagEventList) bool { return events.Tag == found.Tag })
	if at < 0 {
		at = len(stream.Status.Tags)
		stream.Status.Tags = append(stream.Status.Tags, imagev1.NamedTagEventList{Tag: found.Tag})
	}
	if history := &stream.Status.Tags[at]; len(history.Items) == 0 || history.Items[0].DockerImageReference != found.Image.DockerImageReference {
		tag.From = wanted.From
		tag.ReferencePolicy = wanted.ReferencePolicy
		history.Items = slices.Insert(history.Items, 0, imagev1.TagEvent{
			Created: metav1.Now(), DockerImageReference: found.Image.DockerImageReference, Image: found.Image.Name,
		})
	}
}
