// Package untranslated keeps kubectl's packages, which Helm's SDK imports, from unpacking their translations when the binary starts.
// They are only for kubectl's help texts, and cost every process time and memory. Import it for its effect.
//
// Go initializes this package before kubectl's commands, since it has far fewer dependencies.
package untranslated

import "k8s.io/kubectl/pkg/util/i18n"

// Err is set if the translations had been loaded already. That does no harm, except for the cost.
var Err = i18n.SetLoadTranslationsFunc(func() error { return nil })
