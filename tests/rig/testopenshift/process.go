package testopenshift

import (
	"encoding/json"
	"math/rand"
	"net/http"
	"time"

	templatev1 "github.com/openshift/api/template/v1"
	"github.com/openshift/library-go/pkg/template/generator"
	"github.com/openshift/library-go/pkg/template/templateprocessing"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func init() {
	features = append(features, func(s *Server) {
		processed := metav1.APIResource{Name: "processedtemplates", Kind: "Template", Namespaced: true, Verbs: []string{"create"}}
		s.advertise("template", processed)
		s.api.HandleFunc("POST /apis/template.openshift.io/v1/namespaces/{namespace}/processedtemplates", processTemplate)
	})
}

// processTemplate substitutes a Template's parameters, with the library that OpenShift's own server uses.
func processTemplate(w http.ResponseWriter, r *http.Request) {
	var template templatev1.Template
	if err := json.NewDecoder(r.Body).Decode(&template); err != nil {
		writeError(w, err)
		return
	}
	if template.Namespace != "" && template.Namespace != r.PathValue("namespace") {
		writeError(w, apierrors.NewBadRequest("the namespace of the provided object does not match the namespace sent on the request"))
		return
	}
	processor := templateprocessing.NewProcessor(map[string]generator.Generator{
		"expression": generator.NewExpressionValueGenerator(rand.New(rand.NewSource(time.Now().UnixNano()))),
	})
	if errs := processor.Process(&template); len(errs) > 0 {
		writeError(w, apierrors.NewInvalid(template.GroupVersionKind().GroupKind(), template.Name, errs))
		return
	}
	writeJSON(w, http.StatusCreated, &template)
}
