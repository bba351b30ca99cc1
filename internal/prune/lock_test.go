package prune

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// inFakeTime runs a test whose sleeps take no time.
func inFakeTime(t *testing.T, test func(*fakeCluster)) {
	synctest.Test(t, func(t *testing.T) { test(newFakeCluster(t)) })
}

// start runs a task in the background, and returns when it can get no further.
func (t *task) start() (wait func() result) {
	ended := make(chan result, 1)
	go func() { ended <- t.run() }()
	synctest.Wait()
	return func() result { return <-ended }
}

func sleep(length time.Duration) func() error {
	return func() error {
		time.Sleep(length)
		return nil
	}
}

// cutOffAt makes the task lose its connection at a step, for a while. The step itself gets through afterwards, unless it is cancelled.
func (t *task) cutOffAt(step string, length time.Duration) *task {
	var cutOff atomic.Bool
	t.before = func(ctx context.Context, now string) error {
		if now == step {
			cutOff.Store(true)
			time.Sleep(length)
			cutOff.Store(false)
			return ctx.Err()
		}
		if cutOff.Load() {
			return errors.New("no route to host")
		}
		return nil
	}
	return t
}

func TestLockCoversWritesAndDeletes(t *testing.T) {
	w := newFakeCluster(t)
	w.task("ConfigMap a", "ConfigMap old").run().prunes("")
	got := w.task("ConfigMap a", "ConfigMap new").run().prunes("old")
	want := []string{"write parent", "write ConfigMap shop/new", "delete ConfigMap shop/old", "write parent"}
	if !slices.Equal(got.writes, want) {
		t.Errorf("got the writes %q", got.writes)
	}
}

func TestRunUnchangedWritesNothing(t *testing.T) {
	w := newFakeCluster(t)
	w.task("ConfigMap a", "PersistentVolumeClaim data").run().prunes("")
	w.task("ConfigMap a", "PersistentVolumeClaim data").run().prunes("").writesNothing()
	w.task("ConfigMap a").run().prunes("", "data was not pruned").writesNothing()
}

func TestLockSecondRunWaitsThenPlans(t *testing.T) {
	inFakeTime(t, func(w *fakeCluster) {
		w.task("ConfigMap app", "Service slow", "ConfigMap orders").run().prunes("")
		first := w.task("ConfigMap app").at("await Service shop/slow", sleep(time.Minute)).start()
		// The second finds orders unchanged, and the first is about to delete it.
		w.task("ConfigMap app", "ConfigMap orders").run().prunes("")
		first().prunes("orders slow")
		w.wantObjects("app orders")
	})
}

func TestLockTimeout(t *testing.T) {
	inFakeTime(t, func(w *fakeCluster) {
		first := w.task("ConfigMap a").at("wait", sleep(3*time.Minute)).start()
		started := time.Now()
		w.task("ConfigMap a", "ConfigMap b").run().fails("another run holds the lock of the set shop/web", "raise wait_timeout")
		if waited := time.Since(started); waited != 2*time.Minute {
			w.t.Errorf("it waited %s", waited)
		}
		time.Sleep(time.Second) // No renewal falls on this instant.
		preview := w.task("ConfigMap a", "ConfigMap b")
		preview.DryRun = true
		preview.run().prunes("").writesNothing()
		first().prunes("")
		w.wantObjects("a")
	})
}

func TestRunPlansAgainAfterRace(t *testing.T) {
	for name, definitions := range map[string][]string{
		"with nothing to write": {"ConfigMap a", "ConfigMap b"},
		"with a write":          {"ConfigMap a {data: {new: value}}", "ConfigMap b"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newFakeCluster(t)
			w.task("ConfigMap a", "ConfigMap b").run().prunes("")
			w.task(definitions...).at("preview", func() error { return w.task("ConfigMap a", "ConfigMap c").run().err }).run().prunes("c")
			w.wantObjects("a b")
		})
	}
}

func TestRunUnchangedFailsIfPrunedDuringWait(t *testing.T) {
	w := newFakeCluster(t)
	w.task("Service a", "Service b").run().prunes("")
	waiting := w.task("Service a", "Service b").at("wait", func() error { return w.task("Service a").run().err })
	waiting.Waits = true
	waiting.run().fails("while it waited", "Dropped: Service shop/b")
}

func TestLockSerializesRuns(t *testing.T) {
	inFakeTime(t, func(w *fakeCluster) {
		var inside atomic.Int32
		var runs sync.WaitGroup
		for name := range strings.SplitSeq("a b c d e f g h", " ") {
			alone := func() error {
				defer inside.Add(-1)
				if inside.Add(1) > 1 {
					return errors.New("two runs hold the lock")
				}
				return sleep(5 * time.Second)()
			}
			runs.Go(func() {
				if err := w.task("ConfigMap shared", "Service "+name).at("wait", alone).run().err; err != nil {
					w.t.Error(err)
				}
			})
		}
		runs.Wait()
		if len(w.objects) != 2 {
			w.t.Errorf("want the objects of one run, got %v", w.objects)
		}
	})
}

func TestLockExpiredIsTakenOver(t *testing.T) {
	for name, c := range map[string]struct{ idle, wait time.Duration }{
		"after a watch":        {idle: time.Minute, wait: leaseDuration},
		"at once if it is old": {idle: longExpired + time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			inFakeTime(t, func(w *fakeCluster) {
				killed := w.task("ConfigMap a", "ConfigMap b").cutOffAt("wait", time.Hour).start()
				time.Sleep(c.idle)
				started := time.Now()
				w.task("ConfigMap a").run().prunes("b")
				if waited := time.Since(started); waited != c.wait {
					w.t.Errorf("it waited %s", waited)
				}
				killed().fails("lost the set's lock")
			})
		})
	}
}

func TestLockLostStopsDeletes(t *testing.T) {
	for _, step := range []string{"wait", "await Service shop/old", "delete ConfigMap shop/orders"} {
		t.Run(step, func(t *testing.T) {
			inFakeTime(t, func(w *fakeCluster) {
				w.task("ConfigMap app", "Service old", "ConfigMap orders").run().prunes("")
				stalled := w.task("ConfigMap app").cutOffAt(step, time.Minute).start()
				if err := w.task("ConfigMap app", "ConfigMap orders").run().err; err != nil {
					w.t.Error(err)
				}
				stalled().fails("lock", "run the task again")
				w.wantObjects("app orders")
			})
		})
	}
}

func TestFenceBlocksLateDelete(t *testing.T) {
	inFakeTime(t, func(w *fakeCluster) {
		w.task("Service app", "Service orders").run().prunes("")
		frozen := w.task("Service app").cutOffAt("delete Service shop/orders", time.Minute)
		cutOff := frozen.before
		frozen.before = func(ctx context.Context, step string) error { return cutOff(context.WithoutCancel(ctx), step) }
		ended := frozen.start()
		w.task("Service app", "Service orders").run().prunes("")
		ended().fails("lock")
		w.wantObjects("app orders")
	})
}

func TestFenceOnceAfterLostResponse(t *testing.T) {
	w := newFakeCluster(t)
	w.task("Service app", "Service orders").run().prunes("")
	w.task("Service app").at("delete Service shop/orders", func() error { return errors.New("no response") }).run().fails("no response")
	orders := MemberOf(w.parse("Service orders"))
	listed := w.get(orders).GetResourceVersion()
	w.task("Service app", "Service orders").run().prunes("")
	if w.get(orders).GetResourceVersion() == listed {
		t.Error("the delete could still arrive")
	}
	w.task("Service app", "Service orders").run().prunes("").writesNothing()
}

func TestLockLostRestoresMembers(t *testing.T) {
	inFakeTime(t, func(w *fakeCluster) {
		stalled := w.task("ConfigMap app", "ConfigMap late").cutOffAt("write ConfigMap shop/late", time.Minute).start()
		w.task("ConfigMap app").run().prunes("")
		stalled().fails("lost the set's lock")
		w.task("ConfigMap app").run().prunes("late")
	})
}

func TestLockSurvivesUncontestedOutage(t *testing.T) {
	inFakeTime(t, func(w *fakeCluster) {
		w.task("ConfigMap app", "ConfigMap old").run().prunes("")
		w.task("ConfigMap app").cutOffAt("wait", time.Minute).run().prunes("old")
	})
}

func TestLockSurvivesLostResponses(t *testing.T) {
	inFakeTime(t, func(w *fakeCluster) {
		for _, step := range []struct {
			*task
			pruned string
		}{
			{w.task("ConfigMap a", "ConfigMap b"), ""},
			{w.task("ConfigMap a").at("wait", sleep(time.Minute)), "b"},
			{w.removal(), "a"},
		} {
			step.loseResponses = true
			step.run().prunes(step.pruned)
		}
		if w.parent != nil {
			w.t.Error("the parent is left")
		}
	})
}

func TestRunFailedWritePrunesNothingAndUnlocks(t *testing.T) {
	w := newFakeCluster(t)
	w.task("ConfigMap a", "ConfigMap other", "Service old").run().prunes("")
	got := w.task("ConfigMap a", "Service new").at("write Service shop/new", func() error { return errors.New("the port is taken") }).run()
	failure, _ := errors.AsType[*ApplyError](got.fails("the port is taken").err)
	if text := failure.Collisions(Member{serviceKind, "shop", "new"}); !strings.HasSuffix(text, "No longer defined: Service shop/old") {
		t.Errorf("the message ends in %q", text)
	}
	impatient := w.task("ConfigMap a")
	impatient.LockTimeout = 0
	impatient.run().prunes("other old")
}

func TestRunConvertsFormatOneOnlyOnWrite(t *testing.T) {
	w := newFakeCluster(t)
	w.task("Deployment web").run().prunes("")
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write([]byte(`{"revision": 1, "members": {"Deployment.apps/shop/web": 1}, "runs": {}, "marked": {}}`))
	_ = writer.Close()
	w.parent.Annotations[toolingAnnotation] = "kubeplay/v1.0.0"
	w.parent.Data[recordKey] = packed.Bytes()

	w.task("Deployment web").run().prunes("").writesNothing()
	w.task("Deployment web", "Service web2").run().prunes("")
	w.task("Service web2").run().prunes("web")
	if got := w.parent.Annotations[toolingAnnotation]; got != tooling {
		t.Errorf("the format is %s", got)
	}
}
