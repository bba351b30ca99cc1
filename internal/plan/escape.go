package plan

import (
	"html"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxInline is the most bytes of a name or a sentence that are shown. A Kubernetes name has at most 253.
const maxInline = 400

// printable replaces each character that could hide or reorder text. It keeps line feeds and tabs.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' || unicode.IsGraphic(r) {
			return r
		}
		return utf8.RuneError
	}, text)
}

// oneLine returns text as one printable line, cut to maxInline.
func oneLine(text string) string {
	text = printable(strings.Join(strings.Fields(text), " "))
	if len(text) > maxInline {
		return prefix(text, maxInline) + "…"
	}
	return text
}

// prefix returns at most size bytes from the start of text, and no part of a character.
func prefix(text string, size int) string {
	if size >= len(text) {
		return text
	}
	for size > 0 && !utf8.RuneStart(text[size]) {
		size--
	}
	return text[:size]
}

// code returns text as a code span, in which Markdown, HTML, links and @mentions have no effect.
func code(text string) string {
	text = oneLine(text)
	if text == "" {
		return ""
	}
	if !strings.Contains(text, "`") {
		return "`" + text + "`"
	}
	delimiter := backticksFor(text, 1)
	return delimiter + " " + text + " " + delimiter
}

// cell returns text as a code span for a table, where a pipe would end the cell even inside the span.
func cell(text string) string { return strings.ReplaceAll(code(text), "|", `\|`) }

// htmlCode returns text as code for a line of HTML, where Markdown is not read.
func htmlCode(text string) string { return "<code>" + html.EscapeString(oneLine(text)) + "</code>" }

// backticksFor returns a run of at least `least` backticks that is longer than any in text.
func backticksFor(text string, least int) string {
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}
