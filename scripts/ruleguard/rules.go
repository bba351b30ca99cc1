//go:build ruleguard

// Package gorules holds the style rules that golangci-lint runs through gocritic's ruleguard check.
package gorules

import "github.com/quasilyte/go-ruleguard/dsl"

// hiddenAssignment rejects an if or switch statement whose initialiser writes to an existing variable.
// A declaration, as in `if err := f(); err != nil`, is fine.
func hiddenAssignment(m dsl.Matcher) {
	m.Match(`$*_ = $*_`, `$_ += $_`, `$_ -= $_`, `$_++`, `$_--`).
		Where(m["$$"].Node.Parent().Is("IfStmt") || m["$$"].Node.Parent().Is("SwitchStmt") || m["$$"].Node.Parent().Is("TypeSwitchStmt")).
		Report(`put this statement on a line of its own, before the if or switch`)
}

// booleanLookup rejects a map literal that stands in for an if statement.
func booleanLookup(m dsl.Matcher) {
	m.Match(`map[bool]$_{$*_}[$_]`).Report(`write an if statement in place of a lookup in a map of booleans`)
}

// parallelAssignment rejects a line that makes three or more separate assignments.
func parallelAssignment(m dsl.Matcher) {
	m.Match(`$_, $_, $_, $*_ = $_, $_, $_, $*_`, `$_, $_, $_, $*_ := $_, $_, $_, $*_`).Report(`give each assignment a line of its own`)
}
