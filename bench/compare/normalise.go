package main

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"

	"kubeplay/internal/base/nested"
)

// varyingKeys are dropped at any depth, because their values are random or depend on the clock or a controller.
var varyingKeys = []string{
	"managedFields", "resourceVersion", "attempts", "nodeName", "nodePort",
	"deployment.kubernetes.io/revision",
}

// varyingText replaces the parts of a string that differ from run to run with placeholders.
var varyingText = []struct {
	pattern     *regexp.Regexp
	replacement string
}{
	{regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`), "UID"},
	{regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z`), "TIME"},
	// Helm's two formats of a time.
	{regexp.MustCompile(`\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)? [+-]\d{4} \S+|\w{3} \w{3} [ \d]\d \d\d:\d\d:\d\d \d{4}`), "TIME"},
	{regexp.MustCompile(`\b\d{1,3}(\.\d{1,3}){3}(:\d+)?\b`), "ADDRESS"},
	{regexp.MustCompile(`kube-api-access-\w{5}`), "kube-api-access-RANDOM"},
	{regexp.MustCompile(`^ZXlKaGJH[\w+/=]+$`), "TOKEN"}, // A JWT in a Secret.
	{regexp.MustCompile(`^sha256~[\w-]{43}$`), "TOKEN"},
	{regexp.MustCompile(`^\S+/bin/helm `), "helm "}, // Where the incumbent found the executable.
	{regexp.MustCompile(`/ansible\.\w{8}`), "/ansible.RANDOM"},
}

// normalise removes from one run's results whatever would also differ between two runs of the same product.
func normalise(records []record, namespace string) {
	replacements := []string{namespace, "NAMESPACE", base64.StdEncoding.EncodeToString([]byte(namespace)), "NAMESPACE"}
	for _, r := range records {
		replacements = append(replacements, generatedNames(r.Result)...)
	}
	names := strings.NewReplacer(replacements...)
	for i, r := range records {
		records[i].Result = normaliseMap(r.Result, "", names)
	}
}

// generatedNames returns each name that the server generated, followed by its placeholder, as arguments for strings.NewReplacer.
func generatedNames(value any) (pairs []string) {
	switch value := value.(type) {
	case map[string]any:
		prefix, _ := value["generateName"].(string)
		if name, _ := value["name"].(string); prefix != "" && name != prefix && strings.HasPrefix(name, prefix) {
			pairs = append(pairs, name, "GENERATED")
		}
		// The hash covers the template's labels, which may hold the namespace.
		if hash, _ := value["pod-template-hash"].(string); hash != "" {
			pairs = append(pairs, hash, "HASH")
		}
		for _, item := range value {
			pairs = append(pairs, generatedNames(item)...)
		}
	case []any:
		for _, item := range value {
			pairs = append(pairs, generatedNames(item)...)
		}
	}
	return pairs
}

// normaliseValue returns a copy of a value with placeholders for whatever varies. key is the key that the value is under.
func normaliseValue(value any, key string, names *strings.Replacer) any {
	switch value := value.(type) {
	case map[string]any:
		return normaliseMap(value, key, names)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = normaliseValue(item, key, names)
		}
		// The server lists by name, so generated names come in any order.
		if !slices.ContainsFunc(items, func(item any) bool { return namePrefix(item) == "" }) {
			slices.SortStableFunc(items, func(a, b any) int { return strings.Compare(namePrefix(a), namePrefix(b)) })
		}
		return items
	case string:
		value = names.Replace(value)
		for _, text := range varyingText {
			value = text.pattern.ReplaceAllString(value, text.replacement)
		}
		if key == "msg" && quotesCause.MatchString(value) {
			return leadingWords(value)
		}
		return value
	default:
		if key == "duration" {
			return "SECONDS"
		}
		return value
	}
}

func namePrefix(item any) string {
	object, _ := item.(map[string]any)
	return nested.Text(object, "metadata", "generateName")
}

// normaliseMap is normaliseValue for a mapping. It also drops the varyingKeys, and a status that a controller writes.
func normaliseMap(fields map[string]any, parent string, names *strings.Replacer) map[string]any {
	kept := map[string]any{}
	for key, value := range fields {
		if slices.Contains(varyingKeys, key) || key == "status" && controllerWritesStatus(fields, parent) {
			continue
		}
		result := normaliseValue(value, key, names)
		// A mapping that held only what varies may be missing from another run.
		if before, _ := value.(map[string]any); len(before) > 0 && isEmptyMap(result) {
			continue
		}
		kept[names.Replace(key)] = result
	}
	return kept
}

func isEmptyMap(value any) bool {
	fields, isMap := value.(map[string]any)
	return isMap && len(fields) == 0
}

// controllerWritesStatus reports whether a mapping's status comes from a controller.
// That is so for objects and their diffs, but not for the response to a review or a delete.
func controllerWritesStatus(fields map[string]any, parent string) bool {
	kind, isObject := fields["kind"].(string)
	if isObject {
		return kind != "Status" && !strings.HasSuffix(kind, "Review")
	}
	return parent == "before" || parent == "after"
}

// quotesCause matches the messages that go on with the words of a server, a library or Ansible. All others are compared whole.
var quotesCause = regexp.MustCompile(`Failed to \w+ (requested |existing )?(object|Template)|Server failed to render|` +
	`Could not create API client|Failure when executing Helm command\. Exited|Could not find or access|Unsupported parameters|` +
	`Failed to gather information|Timed out waiting|due to ?:`)

// leadingWords returns the first four words of a message, which are the part that playbooks match.
func leadingWords(message string) string {
	const count = 4
	words := strings.Fields(message)
	return strings.TrimRight(strings.Join(words[:min(count, len(words))], " "), ".,:;")
}
