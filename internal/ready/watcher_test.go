package ready

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestWatcherRunWithoutWatch(t *testing.T) {
	const ms = time.Millisecond
	transient := apierrors.NewServiceUnavailable("down")
	forbidden := apierrors.NewForbidden(schema.GroupResource{}, "a", errors.New("no"))
	for name, c := range map[string]struct {
		poll time.Duration
		// results are what the reads return in turn. The wait is done after the last.
		results []error
		// want is the time of each read.
		want    []time.Duration
		wantErr error
	}{
		"polls":                  {time.Second, []error{nil, nil, nil}, []time.Duration{0, 1000 * ms, 2000 * ms}, nil},
		"zero poll still pauses": {0, []error{nil, nil}, []time.Duration{0, minPause}, nil},
		"backs off": {
			time.Hour, []error{transient, transient, transient, nil}, []time.Duration{0, 100 * ms, 300 * ms, 700 * ms}, nil,
		},
		"stops when forbidden": {time.Second, []error{forbidden, nil}, []time.Duration{0}, forbidden},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				started := time.Now()
				var reads []time.Duration
				w := watcher{poll: c.poll, done: func() bool { return len(reads) == len(c.results) }}
				w.read = func(context.Context) (string, error) {
					reads = append(reads, time.Since(started))
					return "", c.results[len(reads)-1]
				}
				if err := w.run(t.Context()); !errors.Is(err, c.wantErr) || !slices.Equal(reads, c.want) {
					t.Errorf("got %v after reads at %v, want %v after %v", err, reads, c.wantErr, c.want)
				}
			})
		})
	}
}

func TestFinalReadTimeoutReturnsEarlierError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hang := func(ctx context.Context) error {
			<-ctx.Done()
			return ctx.Err()
		}
		earlier := errors.New("earlier")
		if err := finalRead(t.Context(), earlier, hang); !errors.Is(err, earlier) {
			t.Errorf("got %v", err)
		}
		if err := finalRead(t.Context(), nil, hang); !errors.Is(err, errNoResponse) {
			t.Errorf("with no earlier error, got %v", err)
		}
	})
}

func TestIsPermanent(t *testing.T) {
	for code, want := range map[int32]bool{400: true, 403: true, 404: true, 408: false, 410: false, 429: false, 500: false, 503: false} {
		if got := isPermanent(&apierrors.StatusError{ErrStatus: metav1.Status{Code: code}}); got != want {
			t.Errorf("%d: got %t", code, got)
		}
	}
}
