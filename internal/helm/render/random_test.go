package render

import (
	"testing"
	"time"

	"sigs.k8s.io/yaml"
)

func TestRandomHalvesAlwaysDiffer(t *testing.T) {
	for _, call := range []string{
		`randInt 0 2`,
		`randInt -1 2`,
		`index (list "a" "b" "c") (randInt 0 3)`,
		`randNumeric 1`,
		`randAlpha 1 | lower`,
		`randAlphaNum 1 | upper`,
		`randAscii 1`,
		`shuffle "ab"`,
		`shuffle "aba" | trunc 1`,
		`now | date "2006"`,
	} {
		t.Run(call, func(t *testing.T) {
			job := jobWithTemplate(`{{ range until 200 }}{{ `+call+` | toString | quote }}: seen`+"\n{{ end }}", nil)
			lower := renderedKeys(t, job, LowerHalf)
			for result := range renderedKeys(t, job, UpperHalf) {
				if lower[result] != "" {
					t.Errorf("both halves gave %q", result)
				}
			}
		})
	}
}

// renderedKeys renders a job whose one document is a map of strings.
func renderedKeys(t *testing.T, job Job, random Random) (keys map[string]string) {
	t.Helper()
	job.Random = random
	rendered, err := job.render(FindNothing)
	if err != nil {
		t.Fatal(err)
	}
	if err := yaml.Unmarshal([]byte(rendered.Documents[0].Text), &keys); err != nil || len(keys) == 0 {
		t.Fatalf("got %v, %v", keys, err)
	}
	return keys
}

func TestRandIntWithOnePossibleResult(t *testing.T) {
	for _, random := range []Random{LowerHalf, UpperHalf} {
		if got := random.randInt(7, 8); got != 7 {
			t.Errorf("half %d gave %d", random, got)
		}
	}
}

func TestClockShiftChangesEveryField(t *testing.T) {
	start := time.Date(2023, time.January, 1, 0, 0, 0, 0, time.UTC)
	for hour := range 4 * 366 * 24 {
		now := start.Add(time.Duration(hour) * time.Hour)
		for _, layout := range []string{"2006", "01", "02", "Mon", "15", "03", "04", "05"} {
			if now.Format(layout) == now.Add(clockShift).Format(layout) {
				t.Fatalf("%q is the same after shifting %s", layout, now)
			}
		}
	}
}
