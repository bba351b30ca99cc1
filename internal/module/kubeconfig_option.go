package module

import (
	"errors"
	"path/filepath"
	"regexp"
	"strings"

	"kubeplay/internal/ansible"
	"kubeplay/internal/cluster"
)

// setKubeconfig reads the `kubeconfig` option: a path, several paths, or the configuration itself.
func setKubeconfig(access *cluster.Options, kubeconfig any, mask *ansible.Mask) error {
	entries, isList := kubeconfig.([]any)
	switch value := kubeconfig.(type) {
	case nil:
		return nil
	case map[string]any:
		access.KubeconfigInline = value
		mask.Everywhere(kubeconfigSecrets(value["users"], "")...)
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
				access.KubeconfigPaths = append(access.KubeconfigPaths, ansible.ExpandPath(path))
			}
		}
	}
	return nil
}

var secretName = regexp.MustCompile(`(?i)(token|password|secret|key-data|secret_\w*key)$`)

// kubeconfigSecrets finds the credentials among a kubeconfig's users, those in a plugin's variables included.
func kubeconfigSecrets(value any, name string) (secrets []string) {
	switch value := value.(type) {
	case string:
		if secretName.MatchString(name) {
			return []string{value}
		}
	case []any:
		for _, item := range value {
			secrets = append(secrets, kubeconfigSecrets(item, "")...)
		}
	case map[string]any:
		for key, item := range value {
			if variable, named := value["name"].(string); named && key == "value" {
				key = variable
			}
			secrets = append(secrets, kubeconfigSecrets(item, key)...)
		}
	}
	return secrets
}
