package testopenshift

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	imagev1 "github.com/openshift/api/image/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// An ImageSignature is an entry of its Image. It cannot be read or updated, and a dry run is a real write.
var signatures = metav1.APIResource{Name: "imagesignatures", Kind: "ImageSignature", Verbs: []string{"create", "delete"}}

func init() {
	features = append(features, func(s *Server) {
		const path = "/apis/image.openshift.io/v1/imagesignatures"
		served := view[imagev1.ImageSignature]{group: "image", resource: signatures}
		s.api.HandleFunc("POST "+path, served.serve(http.StatusCreated, s.createSignature))
		s.api.HandleFunc("DELETE "+path+"/{name}", serveDelete(s.deleteSignature))
		for _, pattern := range []string{path, path + "/{name}"} {
			s.api.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
				writeError(w, apierrors.NewMethodNotSupported(imagev1.Resource(signatures.Name), strings.ToLower(r.Method)))
			})
		}
	})
}

// createSignature adds the signature in the request's body to its Image.
func (s *Server) createSignature(r *http.Request) (*imagev1.ImageSignature, error) {
	var signature imagev1.ImageSignature
	if err := json.NewDecoder(r.Body).Decode(&signature); err != nil {
		return nil, err
	}
	signature.TypeMeta = metav1.TypeMeta{}
	return &signature, s.editSignatures(r, signature.Name, func(image *imagev1.Image, index int) error {
		if index >= 0 {
			return apierrors.NewAlreadyExists(imagev1.Resource("imageSignatures"), signature.Name)
		}
		image.Signatures = append(image.Signatures, signature)
		return nil
	})
}

func (s *Server) deleteSignature(r *http.Request, _ metav1.DeleteOptions) error {
	return s.editSignatures(r, r.PathValue("name"), func(image *imagev1.Image, index int) error {
		if index < 0 {
			return apierrors.NewNotFound(imagev1.Resource("imageSignatures"), r.PathValue("name"))
		}
		image.Signatures = slices.Delete(image.Signatures, index, index+1)
		return nil
	})
}

// editSignatures stores what edit makes of the Image. index is the position of the signature DIGEST@NAME, or -1.
func (s *Server) editSignatures(r *http.Request, name string, edit func(image *imagev1.Image, index int) error) error {
	digest, _, qualified := strings.Cut(hyphenated(name), "@")
	if !qualified {
		return apierrors.NewBadRequest("ImageSignatures must be accessed with <imageName>@<signatureName>")
	}
	images := s.objects("image", "images")
	image, err := toTyped[imagev1.Image](images.Get(r.Context(), digest, metav1.GetOptions{}))
	if err != nil {
		return err
	}
	index := slices.IndexFunc(image.Signatures, func(signature imagev1.ImageSignature) bool {
		return hyphenated(signature.Name) == hyphenated(name)
	})
	if err := edit(image, index); err != nil {
		return err
	}
	_, err = images.Update(r.Context(), toUnstructured(image), metav1.UpdateOptions{})
	return err
}
