package check

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	packageManagers = []string{"pip", "package", "apt", "dnf", "dnf5", "yum", "apk", "zypper", "pacman", "homebrew", "snap"}

	// pythonClient matches the Python client libraries, with an optional version constraint.
	pythonClient = regexp.MustCompile(`(?i)^(kubernetes|openshift|kubernetes[-_]validate)\s*([<>=!~].*)?$`)
	// clientDependency matches the libraries that are installed along with the client. Alone, they may have another use.
	clientDependency = regexp.MustCompile(`(?i)^(pyyaml|yaml|jsonpatch|requests[-_]oauthlib)\s*([<>=!~].*)?$`)
	// pythonPrefix matches the start of a distribution's name for a Python package, such as python3-.
	pythonPrefix = regexp.MustCompile(`^py(thon)?[\d.]*-`)

	helmDownload = regexp.MustCompile(`get\.helm\.sh/|/helm/helm/.*/scripts/get`)
	helmDiff     = regexp.MustCompile(`^\S*helm plugin install \S*/helm-diff\S*( +--\S+( +[\w.]+)?)*$`)
	pipInstall   = regexp.MustCompile(`^(?:\S*python[\d.]* -m )?\S*pip[\d.]* install (.*)$`)
)

// unneededTool returns the tool that the task installs, if kubeplay makes everything that it installs unnecessary.
// Otherwise it returns "".
func (t *task) unneededTool() string {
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
		return unneededToolInCommand(strings.TrimSpace(t.freeForm + textOf(t.args["cmd"])))
	default:
		if slices.Contains(packageManagers, module) && t.args["requirements"] == nil {
			return unneededToolInPackages(t.packages(), module == "pip")
		}
	}
	return ""
}

// unneededToolInCommand is unneededTool for the command of a shell or command task.
func unneededToolInCommand(command string) string {
	if helmDiff.MatchString(command) {
		return "helm-diff"
	}
	if helmDownload.MatchString(command) && !strings.ContainsAny(command, "\n;&") {
		return "helm"
	}
	if match := pipInstall.FindStringSubmatch(command); match != nil {
		isFlag := func(word string) bool { return strings.HasPrefix(word, "-") }
		return unneededToolInPackages(slices.DeleteFunc(strings.Fields(match[1]), isFlag), true)
	}
	return ""
}

// packages returns the packages that a package manager's task names, directly or through its loop.
// A comma separates names, except in a version range.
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

// unneededToolInPackages is unneededTool for a list of packages. It returns "" if any of them may have another use.
func unneededToolInPackages(packages []string, fromPip bool) (tool string) {
	for _, name := range packages {
		name = strings.Trim(name, ` "'`)
		isPython := fromPip || pythonPrefix.MatchString(name)
		bare := pythonPrefix.ReplaceAllString(name, "")
		switch {
		case isPython && pythonClient.MatchString(bare):
			tool = "the Python client"
		case !isPython && (name == "helm" || name == "kubernetes-helm"):
			tool = "helm"
		case !isPython || !clientDependency.MatchString(bare):
			return ""
		}
	}
	return tool
}
