package notice

import (
	"errors"
	"fmt"
)

// Hinter is an error with a hint on how to fix it. The hint is separate from the message, because playbooks compare some
// messages whole.
type Hinter interface {
	error
	Hint() string
}

type hintedError struct {
	error
	hint string
}

func (e hintedError) Hint() string  { return e.hint }
func (e hintedError) Unwrap() error { return e.error }

// WithHint attaches a hint to an error, without changing its message.
func WithHint(err error, format string, args ...any) error {
	return hintedError{err, fmt.Sprintf(format, args...)}
}

// HintOf returns the hint of the first Hinter in err's chain, or "".
func HintOf(err error) string {
	if hinter, has := errors.AsType[Hinter](err); has {
		return hinter.Hint()
	}
	return ""
}
