package query

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/labels"

	"kubeplay/tests/rig/testvalue"
)

func TestParseSelectorRequiresAllToMatch(t *testing.T) {
	for selectors, want := range map[string]bool{
		"app=web": true, " app == web ": true, "app = web;tier != db": true, "app in (db, web),!old": true,
		"app;": true, "app=web;tier=db": false, "app notin ( web )": false, "! app": false,
	} {
		selector, err := ParseSelector(strings.Split(selectors, ";"))
		if err != nil || selector.Matches(labels.Set{"app": "web"}) != want {
			t.Errorf("%q: got %v, %v; want a match: %v", selectors, selector, err, want)
		}
	}
}

func TestParseSelectorBlankAndInvalid(t *testing.T) {
	if selector, err := ParseSelector([]string{"", " "}); err != nil || !selector.Empty() {
		t.Errorf("got %v, %v", selector, err)
	}
	_, err := ParseSelector([]string{"app in web"})
	testvalue.WantError(t, err, `label_selectors: "app in web"`)
}

func FuzzParseSelector(f *testing.F) {
	for _, seed := range []string{"app=web", "app in (db, web),!old", "app notin (,)", "app!=", "n>1", " ", ",", "\x00", "app\x00,old"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		selector, err := ParseSelector([]string{text})
		if err != nil {
			testvalue.WantError(t, err, "label_selectors: ")
			return
		}
		if selector.Empty() && strings.TrimSpace(text) != "" {
			t.Errorf("%q matches every object", text)
		}
		sent, err := labels.Parse(selector.String())
		for _, set := range []labels.Set{{}, {"app": "web", "n": "2"}, {"app": ""}} {
			if err != nil || sent.Matches(set) != selector.Matches(set) {
				t.Errorf("%q is sent as %q: %v", text, selector, err)
			}
		}
	})
}
