package testopenshift

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"strings"

	imagev1 "github.com/openshift/api/image/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// An Image is named by its digest, but a custom resource's name can hold no colon, so it is stored with a hyphen.
var (
	digestName  = regexp.MustCompile(`("name": ?"sha256):`)
	storedName  = regexp.MustCompile(`("name": ?"sha256)-`)
	validDigest = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)
)

func hyphenated(name string) string { return strings.Replace(name, "sha256:", "sha256-", 1) }

func init() {
	features = append(features, func(s *Server) {
		const group = "/apis/image.openshift.io/v1"
		s.api.HandleFunc(group+"/images", s.relayImages)
		s.api.HandleFunc(group+"/images/{name}", s.relayImages)
	})
}

// relayImages forwards a request for Images, translating their names in both directions. It does not support watches.
func (s *Server) relayImages(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err == nil && r.Method == http.MethodPost {
		err = checkDigest(body)
	}
	if err != nil {
		writeError(w, err)
		return
	}
	r.URL.Path = hyphenated(r.URL.Path)
	r.URL.RawPath = ""
	recorded := s.record(r, r.Method, digestName.ReplaceAll(body, []byte("$1-")))
	replay(w, recorded, storedName.ReplaceAll(recorded.Body.Bytes(), []byte("$1:")))
}

// checkDigest returns a 422 unless the Image in body is named by a valid digest.
func checkDigest(body []byte) error {
	var image metav1.PartialObjectMetadata
	if err := json.Unmarshal(body, &image); err != nil || validDigest.MatchString(image.Name) {
		return err
	}
	fieldErr := field.Invalid(field.NewPath("metadata", "name"), image.Name, "invalid checksum digest format")
	return invalid(image.GroupVersionKind().GroupKind(), image.Name, fieldErr)
}

// storeImage creates an Image. It does nothing for one that is nil or already exists.
func (s *Server) storeImage(ctx context.Context, image *imagev1.Image) error {
	if image == nil {
		return nil
	}
	object := toUnstructured(image)
	object.SetGroupVersionKind(imagev1.GroupVersion.WithKind("Image"))
	object.SetName(hyphenated(image.Name))
	object.SetAnnotations(map[string]string{imagev1.DockerImageLayersOrderAnnotation: imagev1.DockerImageLayersOrderAscending})
	_, err := s.objects("image", "images").Create(ctx, object, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}
