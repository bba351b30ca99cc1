package helmcli

import (
	"strings"

	"kubeplay/internal/base/shell"
	"kubeplay/internal/redact"
)

// Command builds a Helm command line in two forms: the one that is run, and the one that a task's result shows.
type Command struct {
	// arguments are the verb and the flags. The operands are passed after them, behind "--".
	arguments, operands []string
	// shown are the words that Line returns, with credentials masked.
	shown []string
}

// NewCommand returns a command with a verb, such as "plugin install", and its operands.
func NewCommand(verb string, operands ...string) *Command {
	command := &Command{shown: strings.Fields(verb), arguments: strings.Fields(verb)}
	return command.Operands(operands...)
}

// Operands adds positional arguments, and skips empty ones.
func (c *Command) Operands(operands ...string) *Command {
	for _, operand := range operands {
		if operand != "" {
			c.operands = append(c.operands, operand)
			c.shown = append(c.shown, redact.URL(operand))
		}
	}
	return c
}

// Flag adds a boolean flag if on is true.
func (c *Command) Flag(name string, on bool) *Command {
	if on {
		c.arguments = append(c.arguments, name)
		c.shown = append(c.shown, name)
	}
	return c
}

// Option adds a flag with a value, unless the value is empty. Line shows the given words in its place.
func (c *Command) Option(name, value string, shown ...string) *Command {
	if value != "" {
		c.arguments = append(c.arguments, name+"="+value)
		c.shown = append(c.shown, shown...)
	}
	return c
}

// JoinedOption adds an Option that is shown as NAME=VALUE.
func (c *Command) JoinedOption(name, value string) *Command {
	return c.Option(name, value, name+"="+redact.URL(value))
}

// SpacedOption adds an Option for each value, shown as NAME VALUE.
func (c *Command) SpacedOption(name string, values ...string) *Command {
	for _, value := range values {
		c.Option(name, value, name, redact.URL(value))
	}
	return c
}

// Line returns the command as a result shows it, quoted for a shell.
func (c *Command) Line(executable string) string {
	words := []string{shell.Quote(executable)}
	for _, word := range c.shown {
		if word != "***" {
			word = shell.Quote(word)
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}
