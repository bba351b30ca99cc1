package render

import (
	"math/rand/v2"
	"slices"
	"text/template"
	"time"
)

// Random says which results a chart's random functions may give. A rendering with LowerHalf and one with UpperHalf
// never get the same result from a call, even from one such as `randInt 0 2` that often repeats itself.
type Random int

const (
	// FullRange leaves Helm's functions as they are. Only such a rendering may be deployed.
	FullRange Random = iota
	// LowerHalf draws from the lower half of each function's range.
	LowerHalf
	// UpperHalf draws from the upper half, and also moves `now` into the future.
	UpperHalf
)

// clockShift changes the year, month, day, weekday, hour, minute and second of any time.
const clockShift = (400*24+13)*time.Hour + time.Minute + time.Second

// funcs returns the template functions that replace Helm's. Those with long results, such as uuidv4 and genCA,
// need no replacement.
func (r Random) funcs() template.FuncMap {
	if r == FullRange {
		return nil
	}
	// No letter is in both halves in either case, so the results still differ after `lower` or `upper`.
	letters := "abcdefghijklmABCDEFGHIJKLM"
	digits := "01234"
	symbols := "_"
	now := time.Now
	if r == UpperHalf {
		letters = "nopqrstuvwxyzNOPQRSTUVWXYZ"
		digits = "56789"
		symbols = "/"
		now = func() time.Time { return time.Now().Add(clockShift) }
	}
	return template.FuncMap{
		"now":          now,
		"randAlpha":    randomString(letters),
		"randAlphaNum": randomString(letters + digits),
		"randAscii":    randomString(letters + digits + symbols),
		"randNumeric":  randomString(digits),
		"randInt":      r.randInt,
		"shuffle":      r.shuffle,
	}
}

// randomString returns a template function that draws a number of characters from the alphabet.
func randomString(alphabet string) func(length int) string {
	return func(length int) string {
		text := make([]byte, max(length, 0))
		for i := range text {
			text[i] = alphabet[rand.IntN(len(alphabet))]
		}
		return string(text)
	}
}

// randInt returns a number from r's half of the range from low up to, but not including, high.
func (r Random) randInt(low, high int) int {
	middle := low + (high-low)/2
	if r == LowerHalf && middle > low {
		return low + rand.IntN(middle-low)
	}
	return middle + rand.IntN(high-middle)
}

// shuffle returns the characters in ascending order for LowerHalf, and in descending order for UpperHalf.
func (r Random) shuffle(text string) string {
	characters := []rune(text)
	slices.Sort(characters)
	if r == UpperHalf {
		slices.Reverse(characters)
	}
	return string(characters)
}
