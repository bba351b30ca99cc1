package program

import (
	"strings"

	"kubeplay/internal/base/shell"
	"kubeplay/internal/redact"
)

// Command is a command line of Helm's. What a result shows of it holds no credential.
type Command struct{ arguments, operands, shown []string }

// NewCommand starts with a verb such as "plugin install", and its operands.
func NewCommand(verb string, operands ...string) *Command {
	return (&Command{shown: strings.Fields(verb), arguments: strings.Fields(verb)}).Operands(operands...)
}

// Operands adds those that are not empty.
func (c *Command) Operands(operands ...string) *Command {
	for _, operand := range operands {
		if operand != "" {
			c.operands = append(c.operands, operand)
			c.shown = append(c.shown, redact.URL(operand))
		}
	}
	return c
}

// Flag adds a switch if it is on.
func (c *Command) Flag(name string, on bool) *Command {
	if on {
		c.arguments = append(c.arguments, name)
		c.shown = append(c.shown, name)
	}
	return c
}

// Option adds a flag unless its value is empty, and shows it as the given words.
func (c *Command) Option(name, value string, shown ...string) *Command {
	if value != "" {
		c.arguments = append(c.arguments, name+"="+value)
		c.shown = append(c.shown, shown...)
	}
	return c
}

// Joined is an Option that is shown as NAME=VALUE.
func (c *Command) Joined(name, value string) *Command {
	return c.Option(name, value, name+"="+redact.URL(value))
}

// Spaced is an Option for each value, shown as NAME VALUE.
func (c *Command) Spaced(name string, values ...string) *Command {
	for _, value := range values {
		c.Option(name, value, name, redact.URL(value))
	}
	return c
}

// Line is the command as a result shows it, quoted for a shell.
func (c *Command) Line(program string) string {
	words := []string{shell.Quote(program)}
	for _, word := range c.shown {
		if word != "***" {
			word = shell.Quote(word)
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}
