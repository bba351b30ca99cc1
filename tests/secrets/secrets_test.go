//go:build integration && !nopods

package secrets

import (
	"encoding/base64"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testenv"
	"kubeplay/tests/rig/testopenshift"
	"kubeplay/tests/rig/testserver"
)

const (
	// plantedLogin is part of every token, password and key, and plantedValue of every Secret's value.
	plantedLogin = "PlantedLogin"
	plantedValue = "PlantedValue"
	// plantedArgument may appear on one command line: the credential plugin's, where the kubeconfig puts it.
	plantedArgument = plantedLogin + "-argument"
)

// objectKeys lists, by module, the result keys that return an object or a release's values, and so may hold a Secret's value.
var objectKeys = map[string][]string{
	"k8s": {"result"}, "okd_k8s": {"result"}, "k8s_json_patch": {"result"}, "k8s_info": {"resources"},
	"openshift_route": {"result"}, "openshift_process": {"result"},
	"helm": {"status"}, "helm_info": {"status"}, "helm_rollback": {"status"},
}

// encodedForms returns each mark as it is, and as it appears in base64 at each of the three possible offsets.
func encodedForms(marks ...string) (forms []string) {
	for _, mark := range marks {
		forms = append(forms, mark)
		for offset := range 3 {
			whole := mark[offset:]
			forms = append(forms, base64.StdEncoding.EncodeToString([]byte(whole[:len(whole)/3*3])))
		}
	}
	return forms
}

// allSecretForms is every text that counts as a leak.
var allSecretForms = encodedForms(plantedLogin, plantedValue, testserver.ChartPassword, testserver.LDAPPassword,
	testopenshift.PasswordSuffix)

// linesWithAny returns the lines of text that contain any of the forms.
func linesWithAny(text string, forms []string) (found []string) {
	for line := range strings.Lines(text) {
		if slices.ContainsFunc(forms, func(form string) bool { return strings.Contains(line, form) }) {
			found = append(found, line)
		}
	}
	return found
}

func TestNoModuleLeaksSecrets(t *testing.T) {
	t.Parallel()
	watch := newLeakWatch(t)
	run := plantedPlay(t, watch).Start(t)
	watch.scanUntil(run.Done)
	output, code := run.Wait(t)
	if code != 0 {
		t.Fatalf("the run ended with status %d:\n%s", code, output)
	}
	watch.report(t)

	passed := map[string]bool{}
	failed := map[string]bool{}
	for task := range strings.SplitSeq(output, "\nTASK [") {
		title, _, _ := strings.Cut(task, "]")
		name, isModule := strings.CutPrefix(title, "kubeplay.core.")
		passed[name] = passed[name] || strings.Contains(task, "\nok: [served]") || strings.Contains(task, "\nchanged: [served]")
		failed[name] = failed[name] || strings.Contains(task, "\nfatal: [")
		if isModule && strings.Contains(task, "\nfatal: [served]") {
			t.Errorf("%s should have succeeded:\n%s", name, task)
		}
		if found := linesWithAny(withoutObjects(name, task), allSecretForms); found != nil {
			t.Errorf("%s shows a secret:\n%s", title, strings.Join(found, ""))
		}
	}
	e2e.WantText(t, output, "the request was", "failed with exit code 7")
	// The trace is in the output that was searched.
	e2e.WantText(t, output, "kubeplay: server https://", "/secrets 400 ", "/pods/web/exec 101 ")

	modules, err := os.ReadDir(filepath.Join(testenv.Root(), "plugins", "modules"))
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range modules {
		name, isPython := strings.CutSuffix(file.Name(), ".py")
		if !isPython || name == "__init__" {
			continue
		}
		if !passed[name] || !failed[name] {
			t.Errorf("testdata/secrets/modules.yml must have %s succeed (%t) and fail (%t)", name, passed[name], failed[name])
		}
	}
}

// printedResult matches the result that Ansible prints for a task that succeeded, and captures its JSON.
var printedResult = regexp.MustCompile(`(?ms)^(?:ok|changed): \[\w+\] => (\{\n.*?\n\})$`)

// withoutObjects returns a task's output with Secrets' values removed from the module's objectKeys. Credentials stay,
// except in the kubeconfig that the kubeconfig module returns.
func withoutObjects(module, task string) string {
	return printedResult.ReplaceAllStringFunc(task, func(printed string) string {
		var result map[string]json.RawMessage
		if json.Unmarshal([]byte(printedResult.FindStringSubmatch(printed)[1]), &result) != nil {
			return printed
		}
		for _, key := range objectKeys[module] {
			for _, form := range encodedForms(plantedValue) {
				printed = strings.Replace(printed, string(result[key]), strings.ReplaceAll(string(result[key]), form, ""), 1)
				result[key] = json.RawMessage(strings.ReplaceAll(string(result[key]), form, ""))
			}
		}
		if module == "kubeconfig" {
			return strings.Replace(printed, string(result["kubeconfig"]), "", 1)
		}
		return printed
	})
}
