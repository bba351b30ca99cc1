package testopenshift

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	buildv1 "github.com/openshift/api/build/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/util/retry"

	"kubeplay/internal/base/nested"
)

// outcomeAnnotation, on a BuildConfig, is the phase that its builds go to at once. Without it they stay New.
const outcomeAnnotation = "stand-in/outcome"

func init() {
	features = append(features, func(s *Server) {
		const path = "/apis/build.openshift.io/v1/namespaces/{namespace}/"
		s.advertise("build",
			metav1.APIResource{Name: "buildconfigs/instantiate", Namespaced: true, Kind: "BuildRequest", Verbs: []string{"create"}},
			metav1.APIResource{Name: "builds/clone", Namespaced: true, Kind: "BuildRequest", Verbs: []string{"create"}})
		s.api.HandleFunc("POST "+path+"buildconfigs/{name}/instantiate", s.startBuild(s.buildFromConfig))
		s.api.HandleFunc("POST "+path+"builds/{name}/clone", s.startBuild(s.cloneBuild))
		s.admit("build", "buildconfigs", admission{check: admitBuildConfig})
		s.api.HandleFunc("PUT "+path+"builds/{name}", s.updateBuild)
		s.api.HandleFunc("PATCH "+path+"builds/{name}", s.updateBuild)
	})
}

// admitBuildConfig requires a source and a strategy. Only a create sets the history limits.
func admitBuildConfig(_ context.Context, config, old *unstructured.Unstructured) error {
	var errs field.ErrorList
	for _, name := range []string{"source", "strategy"} {
		if len(nested.Map(config.Object, "spec", name)) == 0 {
			errs = append(errs, field.Required(field.NewPath("spec", name), ""))
		}
	}
	if old == nil {
		setDefault(config, int64(5), "spec", "successfulBuildsHistoryLimit")
		setDefault(config, int64(5), "spec", "failedBuildsHistoryLimit")
	}
	return invalid(config.GroupVersionKind().GroupKind(), config.GetName(), errs...)
}

// startBuild returns the handler of a BuildRequest. draft returns the Build to create, from the object that the request names.
// As on OpenShift, the namespace must have the service account builder.
func (s *Server) startBuild(draft func(ctx context.Context, namespace, name string) (*buildv1.Build, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var request buildv1.BuildRequest
		decoder := json.NewDecoder(r.Body)
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&request); err != nil {
			writeError(w, err)
			return
		}
		if request.Name != r.PathValue("name") {
			writeError(w, fmt.Errorf("the request is for %q, and the path for %q", request.Name, r.PathValue("name")))
			return
		}
		accounts := s.Cluster.Resource(corev1.SchemeGroupVersion.WithResource("serviceaccounts")).Namespace(r.PathValue("namespace"))
		if _, err := accounts.Get(r.Context(), "builder", metav1.GetOptions{}); err != nil {
			writeError(w, err)
			return
		}
		build, err := draft(r.Context(), r.PathValue("namespace"), request.Name)
		if err != nil {
			writeError(w, err)
			return
		}
		applyOverrides(&build.Spec, request)
		created, err := s.createBuild(r.Context(), build)
		if err != nil {
			writeError(w, err)
			return
		}
		writeJSON(w, http.StatusCreated, created)
		if outcome := build.Annotations[outcomeAnnotation]; outcome != "" {
			s.setPhase(r.Context(), created, outcome)
		}
	}
}

// buildFromConfig increments a BuildConfig's lastVersion, and returns a Build with that number.
func (s *Server) buildFromConfig(ctx context.Context, namespace, name string) (*buildv1.Build, error) {
	var config buildv1.BuildConfig
	configs := s.objects("build", "buildconfigs").Namespace(namespace)
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		stored, err := configs.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, &config); err != nil {
			return err
		}
		config.Status.LastVersion++
		stored.Object["status"] = map[string]any{"lastVersion": config.Status.LastVersion}
		_, err = configs.Update(ctx, stored, metav1.UpdateOptions{})
		return err
	})
	number := strconv.FormatInt(config.Status.LastVersion, 10)
	return &buildv1.Build{
		ObjectMeta: metav1.ObjectMeta{
			Name: name + "-" + number, Namespace: namespace,
			Labels: map[string]string{buildv1.BuildConfigLabel: name[:min(len(name), 63)]},
			Annotations: map[string]string{
				buildv1.BuildConfigAnnotation: name,
				buildv1.BuildNumberAnnotation: number,
				outcomeAnnotation:             config.Annotations[outcomeAnnotation],
			},
		},
		Spec:   buildv1.BuildSpec{CommonSpec: config.Spec.CommonSpec},
		Status: buildv1.BuildStatus{Config: &corev1.ObjectReference{Kind: "BuildConfig", Namespace: namespace, Name: name}},
	}, err
}

// cloneBuild returns a copy of a Build. The copy gets the next number of the original's BuildConfig, if it has one.
func (s *Server) cloneBuild(ctx context.Context, namespace, name string) (*buildv1.Build, error) {
	stored, err := s.objects("build", "builds").Namespace(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	var original buildv1.Build
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, &original); err != nil {
		return nil, err
	}
	build := &buildv1.Build{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(name, "-", time.Now().Unix()), Namespace: namespace}}
	if config := original.Status.Config; config != nil {
		build, err = s.buildFromConfig(ctx, namespace, config.Name)
		if err != nil {
			return nil, err
		}
	}
	build.Spec = original.Spec
	metav1.SetMetaDataAnnotation(&build.ObjectMeta, buildv1.BuildCloneAnnotation, name)
	return build, nil
}

// applyOverrides copies the settings that a BuildRequest gives into a Build's spec.
func applyOverrides(spec *buildv1.BuildSpec, request buildv1.BuildRequest) {
	spec.TriggeredBy = request.TriggeredBy
	spec.Revision = cmp.Or(request.Revision, spec.Revision)
	if docker := spec.Strategy.DockerStrategy; docker != nil {
		docker.Env = mergeVariables(docker.Env, request.Env)
		if options := request.DockerStrategyOptions; options != nil {
			docker.BuildArgs = mergeVariables(docker.BuildArgs, options.BuildArgs)
			docker.NoCache = *cmp.Or(options.NoCache, &docker.NoCache)
		}
	}
	if source := spec.Strategy.SourceStrategy; source != nil {
		source.Env = mergeVariables(source.Env, request.Env)
		if options := request.SourceStrategyOptions; options != nil {
			source.Incremental = cmp.Or(options.Incremental, source.Incremental)
		}
	}
}

// mergeVariables appends the given variables to have, replacing any of the same name.
func mergeVariables(have, given []corev1.EnvVar) []corev1.EnvVar {
	for _, variable := range given {
		have = append(slices.DeleteFunc(have, func(old corev1.EnvVar) bool { return old.Name == variable.Name }), variable)
	}
	return have
}

// createBuild stores a Build in the phase New.
func (s *Server) createBuild(ctx context.Context, build *buildv1.Build) (*unstructured.Unstructured, error) {
	build.APIVersion = buildv1.GroupVersion.String()
	build.Kind = "Build"
	build.Status.Phase = buildv1.BuildPhaseNew
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(build)
	if err != nil {
		return nil, err
	}
	builds := s.objects("build", "builds").Namespace(build.Namespace)
	return builds.Create(ctx, &unstructured.Unstructured{Object: fields}, metav1.CreateOptions{})
}

// updateBuild forwards an update, and then acts as the build controller does: it ends a Build that is marked as cancelled.
func (s *Server) updateBuild(w http.ResponseWriter, r *http.Request) {
	s.relay.ServeHTTP(w, r)
	ctx := context.WithoutCancel(r.Context())
	build, err := s.objects("build", "builds").Namespace(r.PathValue("namespace")).Get(ctx, r.PathValue("name"), metav1.GetOptions{})
	if err != nil {
		return
	}
	if cancelled, _, _ := unstructured.NestedBool(build.Object, "status", "cancelled"); cancelled {
		s.setPhase(ctx, build, string(buildv1.BuildPhaseCancelled))
	}
}

// setPhase patches a Build's phase, and gives a failed one a reason.
func (s *Server) setPhase(ctx context.Context, build *unstructured.Unstructured, phase string) {
	status := map[string]any{"phase": phase}
	if phase == string(buildv1.BuildPhaseFailed) {
		status["reason"] = buildv1.StatusReasonFetchSourceFailed
		status["message"] = "Failed to fetch the input source."
	}
	patch, _ := json.Marshal(map[string]any{"status": status}) // It holds only strings.
	// A failure shows as a build that stays where it was.
	_, _ = s.objects("build", "builds").Namespace(build.GetNamespace()).
		Patch(context.WithoutCancel(ctx), build.GetName(), types.MergePatchType, patch, metav1.PatchOptions{})
}
