//go:build integration && !nopods

package storm

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testfaults"
)

const (
	// overlapsAtOnce is how many trials run at a time. It is high, since a trial mostly waits for a lock or in a fault.
	overlapsAtOnce = 20
	// freeze is how long a run is stopped. It outlasts a lock, so the other run takes the lock over even if faults slow it down.
	freeze = 30 * time.Second
	// overlapRequestTimeout is in seconds. It is longer than freeze, so that a frozen run wakes up and continues.
	overlapRequestTimeout = 35
)

// version holds the value of each ConfigMap of a set.
type version map[string]string

// Each of the two runs keeps an object unchanged that the other prunes, changes one that the other prunes, and brings a new one.
var (
	firstVersion = version{
		"both":         "old",
		"red-kept":     "old",
		"red-changed":  "old",
		"blue-kept":    "old",
		"blue-changed": "old",
		"neither":      "old",
	}
	redVersion  = version{"both": "red", "red-kept": "old", "red-changed": "red", "red-new": "red"}
	blueVersion = version{"both": "blue", "blue-kept": "old", "blue-changed": "blue", "blue-new": "blue"}
)

// Two runs of one set start together, each through its own random faults. A third of the runs are killed or frozen at a request.
func TestStormOverlappingRuns(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	outcomes := map[string]int{}
	var trials sync.WaitGroup
	slots := make(chan struct{}, overlapsAtOnce)
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		slots <- struct{}{}
		trials.Go(func() {
			defer func() { <-slots }()
			t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
				for _, run := range overlap(t, seed) {
					mu.Lock()
					outcomes[run.outcome]++
					mu.Unlock()
				}
			})
		})
	}
	trials.Wait()
	for _, outcome := range slices.Sorted(maps.Keys(outcomes)) {
		t.Logf("%4d runs %s", outcomes[outcome], outcome)
	}
}

// overlappingRun is one of the two runs of a trial.
type overlappingRun struct {
	version
	// outcome says how the run ended, for the summary.
	outcome             string
	succeeded, lostLock bool
}

// overlap runs one trial, checks the states that the set went through, and returns the trial's two runs.
func overlap(t *testing.T, seed uint64) []*overlappingRun {
	t.Helper()
	namespace := testcluster.Namespace(t)
	configMaps := kubernetes.NewForConfigOrDie(testfaults.Admin(t)).CoreV1().ConfigMaps(namespace)
	firstVersion.task(t, namespace, nil).Pass(t)
	endHistory := recordHistory(t, configMaps)

	random := rand.New(rand.NewPCG(seed, 1))
	runs := []*overlappingRun{{version: redVersion}, {version: blueVersion}}
	var waits []func()
	for i, run := range runs {
		// In a quarter of the trials one run has nothing to write, and so takes no lock.
		if i == 1 && random.IntN(4) == 0 {
			run.version = firstVersion
		}
		waits = append(waits, run.start(t, namespace, 2*seed+uint64(i), random))
	}
	for _, wait := range waits {
		wait()
	}

	history := endHistory()
	for _, run := range runs {
		if run.succeeded && !slices.ContainsFunc(history, func(state version) bool { return maps.Equal(state, run.version) }) {
			t.Errorf("a run of %v succeeded, but the set was never in that state: %v", run.version, history)
		}
	}
	last := history[len(history)-1]
	if runs[0].succeeded && runs[1].succeeded && !maps.Equal(last, runs[0].version) && !maps.Equal(last, runs[1].version) {
		t.Errorf("both runs succeeded, but the set matches neither: %v", history)
	}
	for i, run := range runs {
		tookOver := run.succeeded && runs[1-i].lostLock
		for name := range run.version {
			if tookOver && last[name] == "" {
				t.Errorf("a run that had lost the lock deleted %s: %v", name, history)
			}
		}
	}
	if slices.ContainsFunc(history, func(state version) bool { return state["both"] == "" }) {
		t.Errorf("an object of both runs was deleted: %v", history)
	}

	final := version{"both": "final"}
	final.task(t, namespace, nil).Pass(t)
	if got, _ := liveVersion(t, configMaps); !maps.Equal(got, final) {
		t.Errorf("a later run left %v", got)
	}
	return runs
}

// start runs the task through a storm, and returns a function that waits for its end.
func (run *overlappingRun) start(t *testing.T, namespace string, seed uint64, random *rand.Rand) (wait func()) {
	t.Helper()
	signals := []syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP, 0, 0, 0, 0}
	signal := signals[random.IntN(len(signals))]
	// A run makes about this many requests.
	signalAt := 1 + random.Int32N(30)
	pid := make(chan int, 1)
	var requests atomic.Int32
	var frozen atomic.Bool
	storm := testfaults.NewStorm(t, seed)
	storm.SkipFault = func(_ *http.Request, kind string) bool { return !*soak && kind == "stall" }
	storm.OnRequest = func() {
		if requests.Add(1) != signalAt || signal == 0 {
			return
		}
		victim := <-pid
		_ = syscall.Kill(victim, signal)
		if signal == syscall.SIGSTOP {
			frozen.Store(true)
			time.Sleep(freeze) // The request arrives late too.
			_ = syscall.Kill(victim, syscall.SIGCONT)
		}
	}
	process := run.task(t, namespace, map[string]any{"kubeconfig": storm.Kubeconfig, "request_timeout": overlapRequestTimeout}).Start(t)
	pid <- process.Pid
	return func() {
		output, code := process.Wait(t)
		run.succeeded = code == 0
		run.lostLock = strings.Contains(output, "lost the set's lock")
		switch {
		case run.succeeded:
			run.outcome = "succeeded"
		case code == -1 && signal == syscall.SIGKILL:
			run.outcome = "were killed"
		case strings.Contains(output, "the set's lock"):
			run.outcome = "failed, having lost the lock or failed to renew it"
		case clearFailure.MatchString(output):
			run.outcome = "failed clearly, after a stall"
		default:
			t.Errorf("the run ended with status %d:\n%s", code, output)
		}
		if frozen.Load() {
			run.outcome += " (frozen)"
		}
	}
}

// task returns a play that applies this version as a pruned set. access holds further arguments of the task.
func (v version) task(t *testing.T, namespace string, access map[string]any) e2e.Play {
	t.Helper()
	var objects []any
	for _, name := range slices.Sorted(maps.Keys(v)) {
		objects = append(objects, map[string]any{"metadata": map[string]any{"name": name}, "data": map[string]any{"value": v[name]}})
	}
	args := map[string]any{"kind": "ConfigMap", "namespace": namespace, "definition": objects, "prune": map[string]any{"set": "app"}}
	maps.Copy(args, access)
	return e2e.Play{Command: []string{e2e.Installed(t).Binary, "run", "k8s", testfaults.File(t, t.TempDir(), "task.json", args)}}
}

const (
	// setMembers is the label that every member of a set has.
	setMembers = "applyset.kubernetes.io/part-of"
	// endMark names the ConfigMap that outcomes a history.
	endMark = "end-of-history"
)

// liveVersion returns the current members of the set, and the resourceVersion of that list.
func liveVersion(t *testing.T, configMaps typedcorev1.ConfigMapInterface) (live version, resourceVersion string) {
	t.Helper()
	list, err := configMaps.List(t.Context(), metav1.ListOptions{LabelSelector: setMembers})
	testfaults.Must(t, err)
	live = version{}
	for _, item := range list.Items {
		live[item.Name] = item.Data["value"]
	}
	return live, list.ResourceVersion
}

// recordHistory starts watching the set, which must be at firstVersion. The returned function gives every state that it has had since.
// The watch runs all along, because the server keeps only its latest events.
func recordHistory(t *testing.T, configMaps typedcorev1.ConfigMapInterface) (end func() []version) {
	t.Helper()
	_, resourceVersion := liveVersion(t, configMaps)
	events, err := configMaps.Watch(t.Context(), metav1.ListOptions{ResourceVersion: resourceVersion})
	testfaults.Must(t, err)
	t.Cleanup(events.Stop)
	var history []version
	failure := make(chan error, 1)
	go func() {
		var err error
		history, err = statesUpToEndMark(events.ResultChan())
		failure <- err
	}()
	return func() []version {
		_, err := configMaps.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: endMark}}, metav1.CreateOptions{})
		testfaults.Must(t, err)
		testfaults.Must(t, <-failure)
		return history
	}
}

// statesUpToEndMark returns the state of the set after each event, until the ConfigMap endMark appears.
func statesUpToEndMark(events <-chan watch.Event) ([]version, error) {
	history := []version{firstVersion}
	for event := range events {
		object, isConfigMap := event.Object.(*corev1.ConfigMap)
		switch {
		case !isConfigMap:
			return nil, fmt.Errorf("the watch failed: %v", event.Object)
		case object.Name == endMark:
			return history, nil
		case object.Labels[setMembers] == "":
			continue
		}
		state := maps.Clone(history[len(history)-1])
		state[object.Name] = object.Data["value"]
		if event.Type == watch.Deleted {
			delete(state, object.Name)
		}
		history = append(history, state)
	}
	return nil, errors.New("the watch ended early")
}
