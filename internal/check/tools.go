package check

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	packageManagers = []string{"pip", "package", "apt", "dnf", "dnf5", "yum", "apk", "zypper", "pacman", "homebrew", "snap"}
	// The second pattern is for what is only installed beside the client.
	pythonClient = regexp.MustCompile(`(?i)^(kubernetes|openshift|kubernetes[-_]validate)\s*([<>=!~].*)?$`)
	clientsNeeds = regexp.MustCompile(`(?i)^(pyyaml|yaml|jsonpatch|requests[-_]oauthlib)\s*([<>=!~].*)?$`)
	pythonPrefix = regexp.MustCompile(`^py(thon)?[\d.]*-`)

	helmDownload = regexp.MustCompile(`get\.helm\.sh/|/helm/helm/.*/scripts/get`)
	helmDiff     = regexp.MustCompile(`^\S*helm plugin install \S*/helm-diff\S*( +--\S+( +[\w.]+)?)*$`)
	pipInstall   = regexp.MustCompile(`^(?:\S*python[\d.]* -m )?\S*pip[\d.]* install (.*)$`)
)

// installsOnly names the tool that the task installs, if it installs nothing that kubeplay leaves a use for.
func (t *task) installsOnly() string {
	if slices.Contains([]string{"absent", "removed"}, textOf(t.args["state"])) {
		return ""
	}
	switch module := t.name[strings.LastIndexByte(t.name, '.')+1:]; module {
	case "helm_plugin":
		if strings.Contains(textOf(t.args["plugin_path"]), "helm-diff") {
			return "helm-diff"
		}
	case "get_url", "unarchive":
		if helmDownload.MatchString(textOf(t.args["url"]) + textOf(t.args["src"])) {
			return "helm"
		}
	case "command", "shell":
		return installedByCommand(strings.TrimSpace(t.freeForm + textOf(t.args["cmd"])))
	default:
		if slices.Contains(packageManagers, module) && t.args["requirements"] == nil {
			return toolAmong(t.packages(), module == "pip")
		}
	}
	return ""
}

func installedByCommand(command string) string {
	if helmDiff.MatchString(command) {
		return "helm-diff"
	} else if helmDownload.MatchString(command) && !strings.ContainsAny(command, "\n;&") {
		return "helm"
	} else if match := pipInstall.FindStringSubmatch(command); match != nil {
		return toolAmong(slices.DeleteFunc(strings.Fields(match[1]), func(word string) bool { return strings.HasPrefix(word, "-") }), true)
	}
	return ""
}

func (t *task) packages() (names []string) {
	given := slices.Concat(oneOrMany(t.args["name"]), oneOrMany(t.args["pkg"]))
	if len(given) == 1 && strings.ReplaceAll(given[0].Value, " ", "") == "{{item}}" {
		given = itemsOf(t.loop)
	}
	for _, node := range given {
		if node.Kind == yaml.ScalarNode && !strings.ContainsAny(node.Value, "<>") {
			names = append(names, strings.Split(node.Value, ",")...)
		} else {
			names = append(names, node.Value)
		}
	}
	return names
}

func toolAmong(packages []string, fromPip bool) (tool string) {
	for _, name := range packages {
		name = strings.Trim(name, ` "'`)
		isPython := fromPip || pythonPrefix.MatchString(name)
		switch bare := pythonPrefix.ReplaceAllString(name, ""); {
		case isPython && pythonClient.MatchString(bare):
			tool = "the Python client"
		case !isPython && (name == "helm" || name == "kubernetes-helm"):
			tool = "helm"
		case !isPython || !clientsNeeds.MatchString(bare):
			return ""
		}
	}
	return tool
}
