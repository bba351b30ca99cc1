package doctor

import (
	"strings"
	"testing"
)

func TestRemediesNameNoDirectoryOfPip(t *testing.T) {
	paths := []string{collectionsPath(t, map[string]string{
		"../kubeplay-1.0.0.dist-info/RECORD": "",
		"kubeplay/core/galaxy.yml":           "version: 1.0.0",
		"kubernetes/core/MANIFEST.json":      `{"collection_info": {"version": "6.3.0"}}`,
	})}
	coreCopies := findCopies(paths, core)
	var dropIn, layout Check
	checkDropIn(&dropIn, findCopies(paths, "kubernetes.core"), coreCopies)
	checkLayout(&layout, coreCopies[0], "2.9.27")
	if !strings.Contains(dropIn.Remedy, "`kubeplay install --drop-in` here") ||
		!strings.Contains(layout.Remedy, "`kubeplay install` here") {
		t.Errorf("got %+v and %+v", dropIn, layout)
	}
}
