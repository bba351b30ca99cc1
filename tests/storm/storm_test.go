//go:build integration && !nopods

package storm

import (
	"flag"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testcluster"
)

var (
	seeds     = flag.Uint64("seeds", 3, "how many seeds TestStorm runs")
	firstSeed = flag.Uint64("first-seed", 1, "the seed that TestStorm starts at")
	soak      = flag.Bool("soak", false, "TestStorm also injects the faults that no task can recover from, and accepts a clear failure")
)

// seedsPerPlay is how many seeds share one run of ansible-playbook, each as a host.
const seedsPerPlay = 20

var (
	taskLine = regexp.MustCompile(`^TASK \[(.*)\]`)
	hostLine = regexp.MustCompile(`^(ok|changed|fatal): \[(seed-\d+)\](.*)`)
	// clearFailure matches a failure that says what happened, and what may have been done.
	clearFailure = regexp.MustCompile(`may have run in whole or in part|may have acted|\(request_timeout\)`)
)

func TestStorm(t *testing.T) {
	t.Parallel()
	box := e2e.StartBox(t)
	tally := &tally{faults: map[string]int{}}
	source := e2e.WriteTree(t, map[string]string{"big": strings.Repeat("0123456789\n", 10000), "deep/small": "x"})
	t.Cleanup(func() { tally.report(t) })
	end := *firstSeed + *seeds
	for first := *firstSeed; first < end; first += seedsPerPlay {
		last := min(first+seedsPerPlay, end) - 1
		t.Run(fmt.Sprintf("seeds %d to %d", first, last), func(t *testing.T) {
			t.Parallel()
			var trials []*trial
			for seed := first; seed <= last; seed++ {
				trial := newTrial(t, seed, box, source)
				if !*soak {
					trial.storm.SkipFault = isFatal
				}
				trials = append(trials, trial)
			}
			defer tally.add(trials)
			runTrials(t, trials)
		})
	}
}

// isFatal reports whether a task cannot recover from a fault. That is so for a stall, which lasts for all of request_timeout,
// and for any fault in the exec command, which must not run twice.
func isFatal(r *http.Request, kind string) bool {
	return kind == "stall" || strings.Contains(strings.Join(r.URL.Query()["command"], " "), "echo ran")
}

// tally counts the trials and their faults, for the summary that `make soak` prints.
type tally struct {
	mu              sync.Mutex
	runs, succeeded int
	faults          map[string]int
}

func (c *tally) add(trials []*trial) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, trial := range trials {
		c.runs++
		if len(trial.done) == len(stormTasks) {
			c.succeeded++
		}
		for kind, count := range trial.storm.Counts() {
			c.faults[kind] += count
		}
	}
}

func (c *tally) report(t *testing.T) {
	t.Helper()
	t.Logf("%d of %d runs succeeded. Requests by their fault:", c.succeeded, c.runs)
	for _, kind := range slices.Sorted(maps.Keys(c.faults)) {
		t.Logf("%6d %s", c.faults[kind], kind)
	}
}

// runTrials runs the playbook through each trial's faults and then again without them, and checks the cluster after each run.
func runTrials(t *testing.T, trials []*trial) {
	t.Helper()
	reports := playTrials(t, trials, 1, func(trial *trial) string { return trial.storm.Kubeconfig })
	for _, trial := range trials {
		report := reports[trial.host]
		trial.done = report.changed
		trial.failure = report.failure
		if *soak && clearFailure.MatchString(trial.failure) && report.ok == nil {
			t.Logf("%s failed in %s", trial.host, trial.failure)
		} else if trial.failure != "" || !slices.Equal(trial.done, stormTasks) {
			t.Errorf("%s: want a change from every task: %+v", trial.host, report)
		}
		trial.check(t, trial.done)
	}
	// A stall may have kept a run from releasing the lock of its set, which then takes 15 seconds to expire.
	lockTimeout := 1
	if *soak {
		lockTimeout = 20
	}
	reports = playTrials(t, trials, lockTimeout, func(*trial) string { return testcluster.Kubeconfig(t) })
	for _, trial := range trials {
		report := reports[trial.host]
		repeatedWork := slices.ContainsFunc(report.changed, func(task string) bool {
			return slices.Contains(trial.done, task) && !isAtomic(task)
		})
		if report.failure != "" || repeatedWork {
			t.Errorf("%s: the rerun failed, or did work again: %+v", trial.host, report)
		}
		trial.check(t, stormTasks)
	}
}

// hostReport groups the names of a host's tasks by their status. failure is the failed task's name and message.
type hostReport struct {
	ok, changed []string
	failure     string
}

// playTrials runs the playbook with one host for each trial, and returns the reports by host.
// lockTimeout is the wait_timeout, in seconds, of the atomic task that has a set.
func playTrials(t *testing.T, trials []*trial, lockTimeout int, kubeconfig func(*trial) string) map[string]hostReport {
	t.Helper()
	var inventory strings.Builder
	for _, trial := range trials {
		fmt.Fprintf(&inventory, "%s space=%s config=%q back=%q skip=%q\n",
			trial.host, trial.space, kubeconfig(trial), trial.back, strings.Join(trial.tasksToSkip(t), "+"))
	}
	output, _ := e2e.Play{
		File: "../testdata/storm/playbook.yml", Inventory: inventory.String(), Args: []string{"--forks=10"}, Limit: 10 * time.Minute,
		Vars: map[string]any{"ns": trials[0].box.Root.Namespace, "source": trials[0].source, "lock_timeout": lockTimeout},
		Env:  map[string]string{"ANSIBLE_CONFIG": e2e.TempFile(t, "ansible.cfg", "[defaults]\ninternal_poll_interval = 0.05\n")},
	}.Start(t).Wait(t)
	reports := map[string]hostReport{}
	task := ""
	for line := range strings.Lines(output) {
		if found := taskLine.FindStringSubmatch(line); found != nil {
			task = found[1]
		} else if found := hostLine.FindStringSubmatch(line); found != nil {
			report := reports[found[2]]
			switch found[1] {
			case "ok":
				report.ok = append(report.ok, task)
			case "changed":
				report.changed = append(report.changed, task)
			default:
				report.failure = task + found[3]
			}
			reports[found[2]] = report
		}
	}
	if len(reports) != len(trials) {
		t.Fatalf("not every seed ran:\n%s", output)
	}
	return reports
}
