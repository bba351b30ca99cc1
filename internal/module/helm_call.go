package module

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"kubeplay/internal/ansible"
	"kubeplay/internal/helm/program"
	"kubeplay/internal/redact"
)

// helmCall is a run of Helm's own command line, with the words that its result shows.
type helmCall struct {
	program.Command

	task     *task
	operands []string
	shown    []string
}

func (t *task) newHelmCall(verb string, operands ...string) *helmCall {
	call := &helmCall{task: t, operands: operands, shown: strings.Fields(verb)}
	call.Arguments = slices.Clone(call.shown)
	for _, operand := range operands {
		call.shown = append(call.shown, redact.URL(operand))
	}
	return call
}

func (c *helmCall) flag(name string, on bool) {
	if on {
		c.Arguments, c.shown = append(c.Arguments, name), append(c.shown, name)
	}
}

// option adds a flag unless its value is empty. The result shows it as the given words.
func (c *helmCall) option(name, value string, shown ...string) {
	if value != "" {
		c.Arguments, c.shown = append(c.Arguments, name+"="+value), append(c.shown, shown...)
	}
}

func (c *helmCall) joined(name, value string) { c.option(name, value, name+"="+value) }
func (c *helmCall) spaced(name, value string) { c.option(name, value, name, value) }

// result is that of a call that ended with this output.
func (c *helmCall) result(output program.Output) ansible.Result {
	result := helmResult(c.shown, c.task.masked(output.Stdout), c.task.masked(output.Stderr))
	result["rc"] = output.Code
	return result
}

// run fails if Helm does. Pairs in renamed give the user's name for a path that only Helm should see.
func (c *helmCall) run(ctx context.Context, renamed ...string) (ansible.Result, error) {
	for _, operand := range c.operands {
		if err := redact.Check(operand); err != nil {
			return c.task.helmFailure(c.shown, err)
		}
	}
	command := c.Command
	command.Arguments = slices.Concat(c.Arguments, []string{"--"}, c.operands)
	output, err := command.Run(ctx)
	if err != nil {
		return c.task.helmFailure(c.shown, err)
	}
	output.Stderr = strings.NewReplacer(renamed...).Replace(output.Stderr)
	if output.Code != 0 {
		err = fmt.Errorf("Failure when executing Helm command. Exited %d.\nstdout: %s\nstderr: %s", output.Code, output.Stdout, output.Stderr)
	}
	return c.result(output), err
}
