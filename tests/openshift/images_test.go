//go:build integration && !nopods

package openshift

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testenv"
)

// imageUsers returns the YAML of one object of each kind that can use an image. The key is the name of the image that only it uses.
func imageUsers() map[string]string {
	object := func(apiVersion, kind, spec string) string {
		return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: user}, spec: {%s}}", apiVersion, kind, spec)
	}
	podSpec := func(image string) string {
		return "schedulerName: none, nodeSelector: {none: none}, containers: [{name: c, image: '" + image + "'}]"
	}
	workload := func(apiVersion, kind, spec, image string) string {
		template := fmt.Sprintf("{metadata: {labels: {app: %s}}, spec: {%s}}", kind, podSpec(image))
		return object(apiVersion, kind, spec+", template: "+template)
	}
	apps := func(kind, spec, image string) string {
		return workload("apps/v1", kind, spec+"selector: {matchLabels: {app: "+kind+"}}", image)
	}
	jobSpec := func(image string) string {
		return "suspend: true, template: {spec: {" + podSpec(image) + ", restartPolicy: Never}}"
	}
	build := func(kind, strategy, fromKind, from string) string {
		spec := fmt.Sprintf("source: {dockerfile: FROM base}, strategy: {%s: {from: {kind: %s, name: '%s'}}}", strategy, fromKind, from)
		return object("build.openshift.io/v1", kind, spec)
	}
	cronSpec := "suspend: true, schedule: '@yearly', jobTemplate: {spec: {" + jobSpec("$REPO/web@$cron") + "}}"
	return map[string]string{
		"pod":    object("v1", "Pod", podSpec("$REPO/web@$pod")),
		"rc":     workload("v1", "ReplicationController", "replicas: 0", "$REPO/web@$rc"),
		"dc":     workload("apps.openshift.io/v1", "DeploymentConfig", "replicas: 0", "$REPO/web@$dc"),
		"rs":     apps("ReplicaSet", "replicas: 0, ", "$REPO/web@$rs"),
		"deploy": apps("Deployment", "replicas: 0, ", "$REPO/web:deploy"),
		"sts":    apps("StatefulSet", "replicas: 0, ", "$REPO/web@$sts"),
		"list":   apps("DaemonSet", "", "$REPO/web@$list"),
		"job":    object("batch/v1", "Job", jobSpec("$REPO/web@$job")),
		"cron":   object("batch/v1", "CronJob", cronSpec),
		"build":  build("Build", "dockerStrategy", "ImageStreamImage", "web@$build"),
		"bc":     build("BuildConfig", "sourceStrategy", "ImageStreamTag", "web:bc"),
	}
}

func TestPruneImagesAgreesWithOc(t *testing.T) {
	t.Parallel()
	rig := newImageRig(t, func(w http.ResponseWriter, r *http.Request) bool {
		token := r.Header.Get("Authorization")
		switch {
		case token == "Bearer pruner-blind" && strings.HasSuffix(r.URL.Path, "/cronjobs"):
			http.Error(w, "no", http.StatusForbidden)
		case token == "Bearer pruner-misled" && r.URL.Path == "/v2/":
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
		case r.URL.Path == "/elsewhere":
			t.Error("a redirect was followed")
		default:
			return false
		}
		return true
	})
	users := imageUsers()
	used := slices.Sorted(maps.Keys(users))
	rig.pushList("web", "list", "child")
	rig.pushList("web", "oldlist", "oldchild")
	for _, name := range append([]string{"old", "orphan", "young"}, used...) {
		if name != "list" {
			rig.push("web", name)
		}
	}
	rig.push("tool", "tool")
	rig.stream("web", append([]string{"old", "oldlist"}, used...)...)
	rig.stream("tool", "tool")
	for _, user := range users {
		rig.create(user)
	}

	run := rig.play("../testdata/openshift/prune_images.yml")
	dryRun := e2e.Play{Env: map[string]string{"KUBECONFIG": e2e.OpenShift(t).Kubeconfig}, Command: []string{
		testenv.Executable("oc", "oc"), "adm", "prune", "images", "--server", rig.api.URL, "--registry-url", rig.registry.URL,
		"--keep-tag-revisions=0", "--keep-younger-than=60m",
	}}.Pass(t)
	e2e.WantNoText(t, run.Pass(t), "pruner-plain")
	rig.want(true, append([]string{"young", "child"}, used...)...)
	rig.want(false, "old", "orphan", "oldlist", "oldchild", "tool")

	// oc leaves the links of a list's child behind, although it deletes their blobs.
	planned := slices.DeleteFunc(rig.content["oldchild"], isSharedLayer)
	for line, path := range map[string]string{
		`Deleting layer link (\S+) in repository (\S+)`:    "/v2/$2/blobs/$1",
		`Deleting manifest link (\S+) in repository (\S+)`: "/v2/$2/manifests/$1",
		`Deleting blob (\S+)`:                              "/admin/blobs/$1",
		`Deleting image (\S+)`:                             "/apis/image.openshift.io/v1/images/$1",
	} {
		pattern := regexp.MustCompile(line)
		for _, match := range pattern.FindAllString(dryRun, -1) {
			planned = append(planned, pattern.ReplaceAllString(match, path))
		}
	}
	if difference := cmp.Diff(slices.Sorted(slices.Values(planned)), slices.Sorted(slices.Values(rig.deleted))); difference != "" {
		t.Errorf("oc's plan (-) and the deletions (+) differ:\n%s\n%s\n%v", difference, dryRun, rig.digests)
	}
}

func TestPruneImagesKeepsNewlyUsedAndResumes(t *testing.T) {
	t.Parallel()
	var rig *imageRig
	var race sync.Once
	rig = newImageRig(t, func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPut {
			race.Do(func() {
				rig.push("web", "pushed")
				rig.tag("web", "old", "pod", "pushed")
				rig.create(imageUsers()["pod"])
			})
		}
		broken := r.Header.Get("Authorization") == "Bearer pruner-unlucky" && strings.HasPrefix(r.URL.Path, "/admin/")
		if broken {
			http.Error(w, "the disk is away", http.StatusInternalServerError)
		}
		return broken
	})
	rig.push("web", "old")
	rig.push("web", "pod")
	rig.stream("web", "old", "pod")
	rig.create("{apiVersion: build.openshift.io/v1, kind: Build, metadata: {name: odd}, spec: " +
		"{source: {dockerfile: FROM base}, strategy: {dockerStrategy: {from: {kind: DockerImage, name: 'Not An Image'}}}}}")
	rig.play("../testdata/openshift/prune_images_faults.yml").Pass(t)
	rig.want(true, "pod", "pushed")
	rig.want(false, "old")
}
