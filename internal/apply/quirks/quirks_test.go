package quirks

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
)

func parse(t *testing.T, fields string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte("{"+fields+"}"), &object.Object); err != nil {
		t.Fatal(err)
	}
	return object
}

func wantFields(t *testing.T, got map[string]any, want string) {
	t.Helper()
	if difference := cmp.Diff(parse(t, want).Object, got); difference != "" {
		t.Errorf("want (-), got (+):\n%s", difference)
	}
}

const (
	ann     = "subjects: [{kind: User, name: ann}]"
	noNames = "userNames: null, groupNames: null"
	stored  = "subjects: [{kind: ServiceAccount, name: ci, namespace: shop}, {kind: SystemGroup, name: 'system:all'}]"
	bound   = stored + ", userNames: ['system:serviceaccount:shop:ci'], groupNames: ['system:all']"
)

func TestPatchSubjects(t *testing.T) {
	for name, c := range map[string]struct{ desired, patch, want string }{
		"new subjects":              {ann, ann, ann + ", " + noNames},
		"subjects with names":       {ann + ", userNames: [ann]", "userNames: [ann]", ann + ", " + noNames},
		"an empty list":             {"subjects: []", "subjects: []", "subjects: [], " + noNames},
		"a null":                    {"subjects: null", "", "subjects: null, " + noNames},
		"subjects that are dropped": {"", "subjects: null", "subjects: null, " + noNames},
		"from subjects to names":    {"userNames: [ann]", "subjects: null", "subjects: null, userNames: [ann], groupNames: null"},
		"names that are dropped":    {"", "userNames: null", "subjects: null, userNames: null"},
		"nothing about subjects":    {"", "roleRef: {}", "roleRef: {}, " + noNames},
		"the same in other words": {
			"metadata: {namespace: shop}, subjects: [{kind: Group, name: 'system:all'}, {kind: ServiceAccount, name: ci}]",
			"",
			stored + ", " + noNames,
		},
	} {
		t.Run(name, func(t *testing.T) {
			patch := parse(t, c.patch).Object
			binding.CompletePatch(patch, parse(t, c.desired), parse(t, bound))
			wantFields(t, patch, c.want)
		})
	}
}

func TestCheckSubjects(t *testing.T) {
	for fields, ignored := range map[string]bool{
		bound:                              false,
		ann + ", " + noNames:               false,
		"userNames: [ann]":                 false,
		"subjects: null, userNames: [ann]": false,
		ann + ", userNames: [bo]":          true,
		ann + ", userNames: []":            true,
		ann + ", groupNames: [ann]":        true,
		"subjects: [], userNames: [ann]":   true,
		"subjects: ann, userNames: [ann]":  true,
	} {
		if err := binding.Check(parse(t, fields)); errors.Is(err, ErrSubjectsIgnored) != ignored {
			t.Errorf("%s: got %v", fields, err)
		}
	}
}

func TestMoreOperationsOfBinding(t *testing.T) {
	const live = ann + ", userNames: [ann]"
	for name, c := range map[string]struct {
		patched string
		cleared []string
		err     error
	}{
		"the subjects change":     {patched: "subjects: [], userNames: [ann]", cleared: []string{"/userNames", "/groupNames"}},
		"the names change":        {patched: ann + ", userNames: [bo]", cleared: []string{"/subjects"}},
		"both change alike":       {patched: "subjects: [{kind: User, name: bo}], userNames: [bo]"},
		"both change differently": {patched: "subjects: [], userNames: [bo]", err: ErrSubjectsIgnored},
	} {
		t.Run(name, func(t *testing.T) {
			operations, err := binding.MoreOperations(parse(t, c.patched), parse(t, live))
			var cleared []string
			for _, operation := range operations {
				cleared = append(cleared, operation["path"].(string))
			}
			if !errors.Is(err, c.err) || !cmp.Equal(cleared, c.cleared) {
				t.Errorf("got %q, %v; want %q, %v", cleared, err, c.cleared, c.err)
			}
		})
	}
}

const imageStreamTag = "apiVersion: image.openshift.io/v1, kind: ImageStreamTag, "

func TestForCreateCopiesTagAnnotations(t *testing.T) {
	const given = imageStreamTag + "metadata: {annotations: {a: b}}, "
	object := parse(t, given+"tag: {annotations: null}")
	wantFields(t, Of(object).ForCreate(object).Object, given+"tag: {annotations: {a: b}}")
	wantFields(t, object.Object, given+"tag: {annotations: null}")
}

func TestWritableOfTag(t *testing.T) {
	object := parse(t, imageStreamTag+"metadata: {uid: u, labels: {a: b}, annotations: {}}, tag: {name: v1}, image: {size: 1}")
	wantFields(t, Of(object).Writable(object.Object), "tag: {name: v1}, labels: {a: b}")
}

func TestDiscardedMetadata(t *testing.T) {
	desired := parse(t, imageStreamTag+"metadata: {labels: {kept: a, lost: b}, annotations: {changed: c}}")
	live := parse(t, imageStreamTag+"metadata: {labels: {kept: a, extra: x}, annotations: {changed: d}}")
	want := []string{"metadata.labels.lost", "metadata.annotations.changed"}
	if got := Of(desired).Discarded(desired, live); !cmp.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCompleteReplace(t *testing.T) {
	const (
		route     = "apiVersion: route.openshift.io/v1, kind: Route, "
		generated = "metadata: {annotations: {openshift.io/host.generated: 'true'}}, "
		config    = "apiVersion: apps.openshift.io/v1, kind: DeploymentConfig, "
		project   = "apiVersion: project.openshift.io/v1, kind: Project, "
	)
	for name, c := range map[string]struct{ kind, object, live, want string }{
		"a generated host":    {route, "spec: {}", generated + "spec: {host: a}", generated + "spec: {}"},
		"a host of one's own": {route, "spec: {host: b}", generated + "spec: {host: a}", "spec: {host: b}"},
		"the default limit":   {config, "spec: {}", "spec: {revisionHistoryLimit: 10}", "spec: {revisionHistoryLimit: 10}"},
		"a new limit": {
			config, "spec: {revisionHistoryLimit: 0}", "spec: {revisionHistoryLimit: 10}", "spec: {revisionHistoryLimit: 0}",
		},
		"a limit that is let go": {config, "spec: {}", "spec: {revisionHistoryLimit: 3}", "spec: {}"},
		"no limit":               {config, "spec: {}", "spec: {}", "spec: {}"},
		"a project's metadata": {
			project, "metadata: {labels: {a: new}, annotations: null}",
			"metadata: {uid: u, labels: {a: old, b: old}, annotations: {openshift.io/display-name: Shop, openshift.io/description: ''}}",
			"metadata: {uid: u, labels: {a: new, b: old}, annotations: {openshift.io/description: ''}}",
		},
	} {
		t.Run(name, func(t *testing.T) {
			object := parse(t, c.kind+c.object)
			Of(object).CompleteReplace(object, parse(t, c.kind+c.live))
			wantFields(t, object.Object, c.kind+c.want)
		})
	}
}
