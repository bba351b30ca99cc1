package helm

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"helm.sh/helm/v4/pkg/kube"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/resource"
)

// resourcesOf returns a resource named web for each of the space-separated kinds.
func resourcesOf(kinds string) (resources kube.ResourceList) {
	for kind := range strings.FieldsSeq(kinds) {
		resources.Append(&resource.Info{Name: "web", Mapping: &meta.RESTMapping{GroupVersionKind: schema.GroupVersionKind{Kind: kind}}})
	}
	return resources
}

func TestForEachByKind(t *testing.T) {
	for _, test := range []struct {
		name, kinds string
		wantRounds  time.Duration
	}{
		{"no resources", "", 0},
		{"one kind is concurrent", "A A A", 1},
		{"kinds are sequential", "A A B A", 3},
		{"concurrency is limited", strings.Repeat("A ", concurrency+1), 2},
	} {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				err := forEachByKind(resourcesOf(test.kinds), func(*resource.Info) error {
					time.Sleep(time.Second)
					return nil
				})
				if rounds := time.Since(start) / time.Second; err != nil || rounds != test.wantRounds {
					t.Errorf("got %d rounds, %v, want %d", rounds, err, test.wantRounds)
				}
			})
		})
	}
}

func TestJoinErrorsCountsTheRest(t *testing.T) {
	failures := []error{nil}
	for range maxErrorsShown + 3 {
		failures = append(failures, errors.New("failed"))
	}
	want := strings.Repeat("failed\n", maxErrorsShown) + "and 3 more errors"
	if got := joinErrors(failures).Error(); got != want {
		t.Errorf("got %q", got)
	}
}

func TestPoll(t *testing.T) {
	notYet := errors.New("not ready, and no error")
	for _, test := range []struct {
		name string
		// results are those of the first checks. The last one repeats.
		results    []error
		wantChecks string // the first kinds that are checked, with a dot for the end
		wantErr    string
	}{
		{"all ready", []error{nil}, "AB.", ""},
		{"earlier ones are checked again", []error{nil, notYet, notYet, nil}, "ABBBA.", ""},
		{"a server error is retried", []error{apierrors.NewServiceUnavailable("down"), nil}, "AAB.", ""},
		{"another error ends the wait", []error{apierrors.NewBadRequest("bad")}, "A.", "bad"},
		{"timeout", []error{nil, notYet}, "ABBB", "deadline exceeded: B web is not ready"},
	} {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				checks := ""
				check := func(_ context.Context, info *resource.Info) (bool, error) {
					result := test.results[min(len(checks), len(test.results)-1)]
					checks += info.Mapping.GroupVersionKind.Kind
					if errors.Is(result, notYet) {
						return false, nil
					}
					return result == nil, result
				}
				client := &kubeClient{task: t.Context()}
				checkError(t, client.poll(resourcesOf("A B"), time.Minute, "is not ready", check), test.wantErr)
				if !strings.HasPrefix(checks+".", test.wantChecks) {
					t.Errorf("checked %s, want %s", checks, test.wantChecks)
				}
			})
		})
	}
}
