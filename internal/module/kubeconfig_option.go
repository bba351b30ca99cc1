package module

import (
	"errors"
	"path/filepath"
	"strings"

	"kubeplay/internal/base/file"
	"kubeplay/internal/cluster"
	"kubeplay/internal/redact"
)

// setKubeconfig reads the `kubeconfig` option: a path, several paths, or the configuration itself.
func setKubeconfig(access *cluster.Options, kubeconfig any, mask *redact.Mask) error {
	entries, isList := kubeconfig.([]any)
	switch value := kubeconfig.(type) {
	case nil:
		return nil
	case map[string]any:
		access.KubeconfigInline = value
		mask.HideEverywhere(redact.KubeconfigSecrets(value["users"], "")...)
		return nil
	}
	if !isList {
		entries = []any{kubeconfig}
	}
	for _, entry := range entries {
		paths, isText := entry.(string)
		// An error that names a missing file would print a whole kubeconfig that was given as text.
		if !isText || strings.Contains(paths, "\n") || strings.HasPrefix(paths, "{") {
			return errors.New("kubeconfig must be a path, a list of paths or a dict; to pass a kubeconfig's text, add the from_yaml filter")
		}
		for _, path := range filepath.SplitList(paths) {
			if path != "" {
				access.KubeconfigPaths = append(access.KubeconfigPaths, file.Expand(path))
			}
		}
	}
	return nil
}
