package edit

import (
	"context"
	"errors"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kubeplay/internal/cluster"
	"kubeplay/internal/cluster/transport"
)

const timeout = 30 * time.Second

var (
	errConflict  = apierrors.NewConflict(schema.GroupResource{}, "a", errors.New("modified"))
	errForbidden = apierrors.NewForbidden(schema.GroupResource{}, "a", errors.New("no rule"))
)

// fixture is an object in memory, and an edit that changes it from "old" to "new".
type fixture struct {
	Edit[string]
	stored string
	sends  int
	// lost is the error of a write whose response was lost. It allows any number of attempts.
	lost *transport.LostError
}

// run calls a test in fake time, with a new fixture.
func run(t *testing.T, test func(*testing.T, *fixture)) {
	t.Helper()
	// Only the transport can make a LostError, so one real write meets a gateway timeout.
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusGatewayTimeout)
	}))
	defer gateway.Close()
	client, err := cluster.NewPool().Connect(t.Context(), cluster.Options{Host: gateway.URL, APIKey: "dummy", RequestTimeout: timeout})
	if err != nil {
		t.Fatal(err)
	}
	err = client.Typed().CoreV1().Namespaces().Delete(t.Context(), "a", metav1.DeleteOptions{})
	lost, isLost := errors.AsType[*transport.LostError](err)
	if !isLost {
		t.Fatalf("want a lost response, got %v", err)
	}
	lost.Attempts = math.MaxInt

	f := &fixture{stored: "old", lost: lost}
	f.Client = client
	f.Read = func(context.Context) (string, error) { return f.stored, nil }
	f.Done = func(_ context.Context, live string, _ bool) (bool, error) { return live == "new", nil }
	synctest.Test(t, func(t *testing.T) { test(t, f) })
}

// onSend sets what each attempt does, counted from 1. An attempt that returns nil stores the new value.
func (f *fixture) onSend(attempt func(number int, live string) error) {
	f.Send = func(_ context.Context, live string) (string, error) {
		f.sends++
		if err := attempt(f.sends, live); err != nil {
			return "", err
		}
		f.stored = "new"
		return f.stored, nil
	}
}

// wantSuccess runs the edit, and expects it to end with the new value after this many attempts.
func (f *fixture) wantSuccess(t *testing.T, wantWritten bool, wantSends int) {
	t.Helper()
	after, written, err := f.Run(t.Context(), f.stored)
	if err != nil || after != "new" || written != wantWritten || f.sends != wantSends {
		t.Errorf("got %q, written=%v and %v after %d attempts; want written=%v after %d",
			after, written, err, f.sends, wantWritten, wantSends)
	}
}

// wantFailure runs the edit, and expects it to fail with this error. It returns the time taken and the error's message.
func (f *fixture) wantFailure(t *testing.T, want error) (elapsed time.Duration, message string) {
	t.Helper()
	started := time.Now()
	_, written, err := f.Run(t.Context(), f.stored)
	if written || !errors.Is(err, want) {
		t.Fatalf("got written=%v and %v; want %v", written, err, want)
	}
	return time.Since(started), err.Error()
}

func TestRunAlreadyDoneSendsNothing(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.stored = "new"
		f.onSend(func(int, string) error { return nil })
		f.wantSuccess(t, false, 0)
	})
}

func TestRunOtherErrorIsNotRetried(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.onSend(func(int, string) error { return errForbidden })
		if elapsed, _ := f.wantFailure(t, errForbidden); f.sends != 1 || elapsed != 0 {
			t.Errorf("got %d attempts in %s", f.sends, elapsed)
		}
	})
}

func TestRunConflictRetriesOnFreshRead(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.onSend(func(number int, live string) error {
			if number == 1 {
				f.stored = "theirs"
			}
			if live != f.stored {
				return errConflict
			}
			return nil
		})
		f.wantSuccess(t, true, 2)
	})
}

func TestRunConflictWithSameChangeIsNotOurWrite(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.onSend(func(int, string) error {
			f.stored = "new"
			return errConflict
		})
		f.wantSuccess(t, false, 1)
	})
}

func TestRunConflictStopsAtMaxAttempts(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.onSend(func(int, string) error { return errConflict })
		f.wantFailure(t, errConflict)
		if f.sends != MaxAttempts {
			t.Errorf("got %d attempts", f.sends)
		}
	})
}

func TestRunIsRaceReplacesDefault(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.IsRace = apierrors.IsForbidden
		f.onSend(func(number int, _ string) error {
			if number == 1 {
				return errForbidden
			}
			return errConflict
		})
		f.wantFailure(t, errConflict)
		if f.sends != 2 {
			t.Errorf("got %d attempts", f.sends)
		}
	})
}

func TestRunLostResponseThatLanded(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		// Done must be told that what it sees may be this edit's own work.
		f.Done = func(_ context.Context, live string, lost bool) (bool, error) { return lost && live == "new", nil }
		f.onSend(func(int, string) error {
			f.stored = "new"
			return f.lost
		})
		f.wantSuccess(t, true, 1)
	})
}

func TestRunLostResponseThatLandsLate(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		// The response is lost after 4 seconds, and the write takes effect 3 seconds later.
		landsAt := time.Now().Add(7 * time.Second)
		f.Read = func(context.Context) (string, error) {
			if time.Now().Before(landsAt) {
				return "old", nil
			}
			return "new", nil
		}
		f.onSend(func(int, string) error {
			time.Sleep(4 * time.Second)
			return f.lost
		})
		f.wantSuccess(t, true, 1)
	})
}

func TestRunLostResponseThatDidNotLandIsSentAgain(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.onSend(func(number int, _ string) error {
			if number == 1 {
				return f.lost
			}
			return nil
		})
		f.wantSuccess(t, true, 2)
	})
}

func TestRunLostResponseStopsAtItsAttempts(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.lost.Attempts = 3
		f.onSend(func(int, string) error { return f.lost })
		if elapsed, _ := f.wantFailure(t, f.lost); f.sends != 3 || elapsed != 700*time.Millisecond {
			t.Errorf("got %d attempts in %s", f.sends, elapsed)
		}
	})
}

func TestRunDeadline(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.onSend(func(int, string) error { return f.lost })
		if elapsed, _ := f.wantFailure(t, f.lost); elapsed != timeout {
			t.Errorf("it gave up after %s", elapsed)
		}
	})
}

func TestRunDeadlineWithReadThatHangs(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.onSend(func(int, string) error { return f.lost })
		f.Read = func(ctx context.Context) (string, error) {
			<-ctx.Done()
			return "", ctx.Err()
		}
		if elapsed, _ := f.wantFailure(t, f.lost); elapsed != timeout+timeout/6 {
			t.Errorf("it gave up after %s", elapsed)
		}
	})
}

func TestRunErrorAfterLostResponseWaitsForDeadline(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.onSend(func(number int, _ string) error {
			if number == 1 {
				return f.lost
			}
			return errForbidden
		})
		elapsed, message := f.wantFailure(t, f.lost)
		if elapsed != timeout || f.sends != 2 {
			t.Errorf("got %d attempts in %s", f.sends, elapsed)
		}
		if !strings.Contains(message, "After that: "+errForbidden.Error()) {
			t.Errorf("want the later error quoted, got %q", message)
		}
	})
}
