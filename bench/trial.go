package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"kubeplay/bench/rig"
)

// trial is one round of one scenario on one side.
type trial struct {
	contender
	namespace string
}

// playbook is a play, and the counts that its recap must show for each host.
type playbook struct {
	tasks       string // a YAML list; the trial's namespace is in the variable ns
	ok, changed int
	forks       int          // if set, as many hosts run side by side, all on this machine, in place of localhost
	onLine      func(string) // is called with each line of output as it is printed
	command     []string     // what runs the playbook, if that is not a plain ansible-playbook
	exitCode    int          // the status with which the command must end
}

// run runs a playbook, verifies its recap, and returns its time minus that of an empty playbook.
func (t trial) run(ctx context.Context, p playbook) (time.Duration, error) {
	const limit = 5 * time.Minute
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()

	path := filepath.Join(t.Home, "playbook.yml")
	hosts := "localhost"
	args := []string{path, "--extra-vars", "ns=" + t.namespace}
	if p.forks > 0 {
		hosts = "all"
		inventory := strings.ReplaceAll(numbered("host-%d", p.forks), "\n", ",")
		args = append(args, "--connection=local", fmt.Sprintf("--forks=%d", p.forks), "--inventory="+inventory)
	}
	text := "- hosts: " + hosts + "\n  gather_facts: false\n  tasks:" + strings.ReplaceAll("\n"+p.tasks, "\n", "\n    ")
	argv := append([]string{"ansible-playbook"}, args...)
	if p.command != nil {
		argv = slices.Concat(p.command, args)
	}
	err := os.WriteFile(path, []byte(text), 0o600)
	if err == nil && t.controller != nil {
		argv, err = t.onController(ctx, text)
	}
	if err != nil {
		return 0, err
	}
	command := t.Command(ctx, argv[0], argv[1:]...)
	pipe, err := command.StdoutPipe()
	if err != nil {
		return 0, err
	}
	command.Stderr = command.Stdout

	start := time.Now()
	if err := command.Start(); err != nil {
		return 0, err
	}
	var output strings.Builder
	reader := bufio.NewReader(pipe)
	for err == nil {
		var line string
		line, err = reader.ReadString('\n')
		output.WriteString(line)
		if p.onLine != nil {
			p.onLine(line)
		}
	}
	err = command.Wait()
	took := time.Since(start)
	if code := command.ProcessState.ExitCode(); code == p.exitCode {
		err = nil
	} else if err == nil {
		err = fmt.Errorf("the run ended with status %d, and not %d", code, p.exitCode)
	}

	err = errors.Join(ctx.Err(), err, p.checkRecap(output.String()))
	if err != nil {
		return 0, fmt.Errorf("%w\n%s", err, rig.Tail(output.String()))
	}
	return took - t.emptyTime, nil
}

// checkRecap returns an error unless the recap shows the expected counts for every host. A playbook with no task has no recap.
func (p playbook) checkRecap(output string) error {
	want := fmt.Sprintf(`: ok=%d +changed=%d `, p.ok, p.changed)
	if p.ok > 0 && len(regexp.MustCompile(want).FindAllString(output, -1)) != max(1, p.forks) {
		return fmt.Errorf("the recap should show ok=%d and changed=%d", p.ok, p.changed)
	}
	return nil
}

// numbered repeats a task, with its number in place of %d.
func numbered(task string, count int) string {
	var tasks strings.Builder
	for i := range count {
		fmt.Fprintf(&tasks, task+"\n", i)
	}
	return tasks.String()
}

func millisecondsEach(took time.Duration, count int) float64 {
	return float64(took) / float64(time.Millisecond) / float64(count)
}
