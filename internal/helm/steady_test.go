package helm

import (
	"flag"
	"fmt"
	"testing"

	"pgregory.net/rapid"
)

func parsed(t interface{ Fatal(...any) }, manifest string) []Object {
	objects, err := Objects(manifest)
	if err != nil {
		t.Fatal(err)
	}
	return objects
}

// rendering has chance in a name, a value and one line of a file, with one setting beside each.
func rendering(chance string, settings [3]int) string {
	return fmt.Sprintf(`
kind: Job
metadata: {name: migrate-%[1]s, annotations: {}}
spec: {setting: %[2]d}
---
kind: ConfigMap
metadata: {name: app}
data: {salt: x%[1]s, setting: "%[3]d", file: "salt=%[1]s\nsetting=%[4]d\n"}
`, chance, settings[0], settings[1], settings[2])
}

func TestOutputIsTheSameExactlyWhenAllButChanceIs(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	settings := rapid.Custom(func(t *rapid.T) [3]int { return [3]int(rapid.SliceOfN(rapid.IntRange(0, 1), 3, 3).Draw(t, "settings")) })
	rapid.Check(t, func(t *rapid.T) {
		chance := rapid.SliceOfNDistinct(rapid.StringMatching(`[a-z]{4}`), 3, 3, rapid.ID).Draw(t, "chance")
		before := settings.Draw(t, "before")
		now := settings.Draw(t, "now")
		same := sameOutput(parsed(t, rendering(chance[0], before)), parsed(t, rendering(chance[1], now)), parsed(t, rendering(chance[2], now)))
		if same != (before == now) {
			t.Fatalf("same is %v", same)
		}
	})
}

func TestAnObjectOrKeyThatComesOrGoesIsAChange(t *testing.T) {
	const one, two = "{kind: A, metadata: {name: a}, salt: %d}", "\n---\n{kind: B, metadata: {name: b}}"
	for name, pair := range map[string][2]string{
		"an object comes": {one, one + two},
		"an object goes":  {one + two, one},
		"a key comes":     {one, "{kind: A, metadata: {name: a}, salt: %d, more: 1}"},
		"a key goes":      {"{kind: A, metadata: {name: a}, salt: %d, more: 1}", one},
		"a name changes":  {one, "{kind: A, metadata: {name: b}, salt: %d}"},
	} {
		if sameOutput(parsed(t, fmt.Sprintf(pair[0], 1)), parsed(t, fmt.Sprintf(pair[1], 2)), parsed(t, fmt.Sprintf(pair[1], 3))) {
			t.Errorf("%s, and the output passed for the same", name)
		}
	}
}
