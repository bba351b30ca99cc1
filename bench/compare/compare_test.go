package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"kubeplay/tests/rig/testenv"
)

func TestCompareRecords(t *testing.T) {
	for name, c := range map[string]struct {
		ours, theirs, tags string
		want               outcome
	}{
		"changed":          {ours: `{"changed":true}`, theirs: `{"changed":false}`, want: unexplained},
		"a tagged task":    {ours: `{"changed":true}`, theirs: `{"changed":false}`, tags: `"differs:x"`, want: explained},
		"another tag":      {ours: `{"changed":true}`, theirs: `{"changed":false}`, tags: `"x"`, want: unexplained},
		"a missing key":    {ours: `{}`, theirs: `{"result":null}`, want: unexplained},
		"an empty result":  {ours: `{}`, theirs: `{"result":{}}`, want: unexplained},
		"a value's type":   {ours: `{"a":["1"]}`, theirs: `{"a":[1]}`, want: unexplained},
		"no duration":      {ours: `{}`, theirs: `{"duration":5}`, want: unexplained},
		"another duration": {ours: `{"duration":0}`, theirs: `{"duration":5}`, want: same},
		"a general path":   {ours: `{}`, theirs: `{"invocation":{"a":1}}`, want: same},
		"the same, deeper": {ours: `{"data":{}}`, theirs: `{"data":{"invocation":"a"}}`, want: unexplained},
		"later words":      {ours: `{"msg":"Failed to create object: a"}`, theirs: `{"msg":"Failed to create object b"}`, want: same},
		"leading words":    {ours: `{"msg":"Failed to create object"}`, theirs: `{"msg":"Failed to patch object"}`, want: unexplained},
		"our own option":   {ours: `{}`, theirs: `{"msg":"Unsupported parameters for (k8s) module: strict"}`, want: skipped},
		"a review": {
			ours:   `{"kind":"TokenReview","status":{"a":1}}`,
			theirs: `{"kind":"TokenReview","status":{}}`,
			want:   unexplained,
		},
		"a template's hash": {
			ours:   `{"metadata":{"generateName":"web-1a-","name":"web-1a-x","labels":{"pod-template-hash":"1a"}}}`,
			theirs: `{"metadata":{"generateName":"web-2b-","name":"web-2b-y","labels":{"pod-template-hash":"2b"}}}`,
			want:   same,
		},
		"the order of generated names": {
			ours:   `{"resources":[{"metadata":{"generateName":"a-"}},{"metadata":{"generateName":"a-b-"}}]}`,
			theirs: `{"resources":[{"metadata":{"generateName":"a-b-"}},{"metadata":{"generateName":"a-"}}]}`,
			want:   same,
		},
		"what varies": {
			ours: `{"kind":"Pod","status":{"a":1},
				"metadata":{"namespace":"test-1","generateName":"a-","name":"a-x","resourceVersion":"1"}}`,
			theirs: `{"kind":"Pod","status":{"a":2},
				"metadata":{"namespace":"test-2","generateName":"a-","name":"a-y","resourceVersion":"2"}}`,
			want: same,
		},
	} {
		t.Run(name, func(t *testing.T) {
			run := func(result, namespace string) []record {
				records, err := parseRecords([]byte(`{"tags":[`+c.tags+`],"result":`+result+`}`), namespace)
				if err != nil {
					t.Fatal(err)
				}
				return records
			}
			found := compareRecords(run(c.ours, "test-1"), run(c.theirs, "test-2"))
			if len(found) != 1 || found[0].outcome != c.want {
				t.Errorf("got %s", found.text(true))
			}
		})
	}
}

func TestCompareRecordsTaskOnOneSideOnly(t *testing.T) {
	found := compareRecords([]record{{Place: "a:1"}, {Place: "a:2"}}, []record{{Place: "a:2"}, {Place: "a:3"}})
	if found.count(same) != 1 || found.count(unexplained) != 2 {
		t.Errorf("got %s", found.text(true))
	}
}

func TestPlaybookTagsNameExistingRows(t *testing.T) {
	rows, err := readRows()
	if err != nil {
		t.Fatal(err)
	}
	if rows.check("some-id") == nil {
		t.Error("the page's example counts as a row")
	}
	tag := regexp.MustCompile(`differs:([\w-]+)`)
	playbooks := os.DirFS(filepath.Join(testenv.Root(), "tests", "playbooks"))
	err = fs.WalkDir(playbooks, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		text, err := fs.ReadFile(playbooks, path)
		for _, match := range tag.FindAllSubmatch(text, -1) {
			if err := rows.check(string(match[1])); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
