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
		s.advertise("template", metav1.APIResource{Name: "processedtemplates", Kind: "Template", Namespaced: true, Verbs: []string{"create"}})
		s.api.HandleFunc("POST /apis/template.openshift.io/v1/namespaces/{namespace}/processedtemplates", processTemplate)
	})
}

// processTemplate uses the library that OpenShift's own server does.
func processTemplate(w http.ResponseWriter, r *http.Request) {
	var template templatev1.Template
	if err := json.NewDecoder(r.Body).Decode(&template); err != nil {
		refuse(w, err)
		return
	}
	if template.Namespace != "" && template.Namespace != r.PathValue("namespace") {
		refuse(w, apierrors.NewBadRequest("the namespace of the provided object does not match the namespace sent on the request"))
		return
	}
	processor := templateprocessing.NewProcessor(map[string]generator.Generator{
		"expression": generator.NewExpressionValueGenerator(rand.New(rand.NewSource(time.Now().UnixNano()))),
	})
	if faults := processor.Process(&template); len(faults) > 0 {
		refuse(w, apierrors.NewInvalid(template.GroupVersionKind().GroupKind(), template.Name, faults))
		return
	}
	answer(w, http.StatusCreated, &template)
}
