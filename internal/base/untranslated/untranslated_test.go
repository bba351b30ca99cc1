package untranslated

import (
	"testing"

	"k8s.io/kubectl/pkg/util/i18n"
)

func TestKubectlLoadsNoTranslation(t *testing.T) {
	t.Setenv("LC_ALL", "de_DE.UTF-8")
	const text = "Display one or many resources"
	if got := i18n.T(text); Err != nil || got != text {
		t.Errorf("got %q and %v, want the text unchanged", got, Err)
	}
}
