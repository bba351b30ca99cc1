//go:build integration

package setup

import (
	"path/filepath"
	"testing"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testenv"
	"kubeplay/tests/rig/testfaults"
)

// completionScripts holds a script for each shell. It loads the completion as the docs say,
// and prints what the shell offers for each of its arguments.
var completionScripts = map[string]string{
	"bash": `source "$SHELLS/../share/bash-completion/bash_completion"; source <(kubeplay completion bash)
function=$(complete -p kubeplay | sed 's/.*-F \([^ ]*\).*/\1/')
for COMP_LINE; do
  read -ra COMP_WORDS <<<"$COMP_LINE"; COMP_CWORD=$((${#COMP_WORDS[@]} - 1)) COMP_POINT=${#COMP_LINE}
  "$function" 2>/dev/null; printf '%s\n' "${COMPREPLY[@]}"
done`,
	"fish": `kubeplay completion fish | source; for line in $argv; complete --do-complete $line; end`,
	// zsh completes only at a terminal, so the keys are typed into one.
	"zsh": `zmodload zsh/zpty; zpty shell zsh -f -i
zpty -w shell 'autoload -U compinit; compinit -u -D; source <(kubeplay completion zsh); echo LOADED$?'
zpty -r shell seen '*LOADED0*'
for line; do
  zpty -w shell "$line"$'\t\C-a''echo OFFERED$? '$'\C-e'' END$?'
  zpty -r shell seen '*OFFERED0*END0*'; print -r -- "${seen##*OFFERED0}"
done
zpty -d shell`,
}

func TestShellCompletion(t *testing.T) {
	t.Parallel()
	front := testfaults.NewFront(t, nil)
	plugin := testfaults.NewPlugin(t, "exit 1")
	kubeconfig := func(name string) string {
		return testfaults.File(t, t.TempDir(), "kubeconfig", testfaults.Kubeconfig(name, front.Cluster(), plugin.User()))
	}
	shells := testenv.Bin("shells")
	env := map[string]string{
		"SHELLS": shells, "PATH": filepath.Dir(e2e.Installed(t).Binary) + ":" + shells + ":/usr/bin:/bin", "TERM": "xterm",
		"KUBECONFIG": kubeconfig("arn:aws:eks:cluster/shop") + ":" + kubeconfig("staging"),
	}
	lines := []string{
		"kubeplay unins", "kubeplay run k8s_dr", "kubeplay doctor --context arn",
		"kubeplay doctor --kubeconfig " + kubeconfig("named") + " --context na",
	}
	for shell, script := range completionScripts {
		t.Run(shell, func(t *testing.T) {
			command := append([]string{"/usr/bin/env", shell, e2e.TempFile(t, "script", script)}, lines...)
			output := e2e.Play{Command: command, Env: env}.Pass(t)
			e2e.WantText(t, output, "uninstall", "k8s_drain", "arn:aws:eks:cluster/shop", "named")
			e2e.WantNoText(t, output, "staging", "k8s_info")
		})
	}
	if plugin.Runs() > 0 || front.Count("") > 0 {
		t.Error("completing ran the credential plugin, or sent a request to the server")
	}
}
