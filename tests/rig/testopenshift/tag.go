package testopenshift

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	imagev1 "github.com/openshift/api/image/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// An ImageStreamTag is a view of its stream. As in OpenShift 4.15, a dry run of it is a real write, and a list applies
// its field selector to the streams. Here a tag can only be created in a stream that exists, and every patch is a JSON merge.
var streamTags = metav1.APIResource{Name: "imagestreamtags", Kind: "ImageStreamTag", Namespaced: true, Verbs: []string{"create", "get", "list", "patch", "delete"}}

func init() {
	features = append(features, func(s *Server) {
		const path = "/apis/image.openshift.io/v1/namespaces/{namespace}/imagestreamtags"
		s.api.HandleFunc("GET "+path, s.listTags)
		s.api.HandleFunc("POST "+path, s.createTag)
		s.api.HandleFunc(path+"/{name}", s.serveTag)
	})
}

func viewOf(stream *imagev1.ImageStream, tag imagev1.TagReference) imagev1.ImageStreamTag {
	return imagev1.ImageStreamTag{
		TypeMeta:   metav1.TypeMeta{APIVersion: imagev1.GroupVersion.String(), Kind: streamTags.Kind},
		ObjectMeta: metav1.ObjectMeta{Name: stream.Name + ":" + tag.Name, Namespace: stream.Namespace, UID: stream.UID, ResourceVersion: stream.ResourceVersion},
		Tag:        &tag,
	}
}

func (s *Server) streamsOf(r *http.Request, selector string) ([]imagev1.ImageStream, error) {
	list, err := s.objects("image", "imagestreams").Namespace(r.PathValue("namespace")).List(r.Context(), metav1.ListOptions{FieldSelector: selector})
	if err != nil {
		return nil, err
	}
	var streams imagev1.ImageStreamList
	err = runtime.DefaultUnstructuredConverter.FromUnstructured(list.UnstructuredContent(), &streams)
	return streams.Items, err
}

func (s *Server) listTags(w http.ResponseWriter, r *http.Request) {
	streams, err := s.streamsOf(r, r.URL.Query().Get("fieldSelector"))
	if err != nil {
		refuse(w, err)
		return
	}
	list := imagev1.ImageStreamTagList{TypeMeta: metav1.TypeMeta{APIVersion: imagev1.GroupVersion.String(), Kind: "ImageStreamTagList"}}
	for _, stream := range streams {
		for _, tag := range stream.Spec.Tags {
			list.Items = append(list.Items, viewOf(&stream, tag))
		}
	}
	answer(w, http.StatusOK, list)
}

// createTag discards the labels, as OpenShift does.
func (s *Server) createTag(w http.ResponseWriter, r *http.Request) {
	var view imagev1.ImageStreamTag
	if err := json.NewDecoder(r.Body).Decode(&view); err != nil || view.Tag == nil {
		refuse(w, apierrors.NewBadRequest("the body is no ImageStreamTag with a tag"))
		return
	}
	var name string
	name, view.Tag.Name, _ = strings.Cut(view.Name, ":")
	patch, _ := json.Marshal([]any{map[string]any{"op": "add", "path": "/spec/tags/-", "value": view.Tag}})
	streams := s.objects("image", "imagestreams").Namespace(r.PathValue("namespace"))
	stream, err := streams.Patch(r.Context(), name, types.JSONPatchType, patch, metav1.PatchOptions{})
	if err != nil {
		refuse(w, err)
		return
	}
	owner := metav1.ObjectMeta{Name: name, Namespace: stream.GetNamespace(), UID: stream.GetUID(), ResourceVersion: stream.GetResourceVersion()}
	answer(w, http.StatusCreated, viewOf(&imagev1.ImageStream{ObjectMeta: owner}, *view.Tag))
}

func (s *Server) serveTag(w http.ResponseWriter, r *http.Request) {
	view, err := s.editTag(r)
	if err != nil {
		refuse(w, err)
		return
	}
	answer(w, http.StatusOK, view)
}

func (s *Server) editTag(r *http.Request) (view imagev1.ImageStreamTag, err error) {
	name, tagName, _ := strings.Cut(r.PathValue("name"), ":")
	streams, err := s.streamsOf(r, "metadata.name="+name)
	if err != nil {
		return view, err
	}
	named := func(tag imagev1.TagReference) bool { return tag.Name == tagName }
	if len(streams) == 0 || !slices.ContainsFunc(streams[0].Spec.Tags, named) {
		return view, apierrors.NewNotFound(imagev1.Resource(streamTags.Name), r.PathValue("name"))
	}
	tags := streams[0].Spec.Tags
	at := slices.IndexFunc(tags, named)
	view = viewOf(&streams[0], tags[at])
	switch r.Method {
	case http.MethodGet:
		return view, nil
	case http.MethodDelete:
		tags = slices.Delete(tags, at, at+1)
	default:
		before, _ := json.Marshal(view)
		patch, _ := io.ReadAll(r.Body)
		after, err := jsonpatch.MergePatch(before, patch)
		if err != nil {
			return view, err
		}
		if err := json.Unmarshal(after, &view); err != nil {
			return view, err
		}
		if len(view.Labels) > 0 {
			return view, apierrors.NewBadRequest("may not update fields other than metadata.annotations")
		}
		tags[at] = *view.Tag
	}
	patch, _ := json.Marshal(map[string]any{"spec": map[string]any{"tags": tags}})
	_, err = s.objects("image", "imagestreams").Namespace(view.Namespace).Patch(r.Context(), name, types.MergePatchType, patch, metav1.PatchOptions{})
	return view, err
}
