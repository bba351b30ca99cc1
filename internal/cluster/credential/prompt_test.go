package credential

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/tools/clientcmd/api"

	"kubeplay/internal/base/notice"
)

var login = Plugin{Config: &api.ExecConfig{Command: "login", APIVersion: pluginV1, Args: []string{"--client-secret=hush"}}}

func TestShowPrompt(t *testing.T) {
	for name, c := range map[string]struct {
		// writes come a second apart, and the plugin ends a second after the last.
		writes []string
		want   []string
	}{
		"a plugin that does not wait": {writes: []string{"Using the cached token\n"}},
		"a prompt": {
			[]string{"Open this page\n\nEnter AB12\n", "", ""},
			[]string{"login: Open this page", "login: Enter AB12"},
		},
		"no final newline":       {[]string{"Enter AB12", "", ""}, []string{"login: Enter AB12"}},
		"a secret in two writes": {[]string{"using hu", "sh\n", ""}, []string{"login: using ********"}},
		"dots while it waits":    {[]string{"Enter AB12 ..", ".", ".", "."}, []string{"login: Enter AB12"}},
		"a redrawn line":         {[]string{"Enter AB12\r", "Enter AB12\r", "Enter AB12\r"}, []string{"login: Enter AB12"}},
		"a shell's trace":        {[]string{"+ login admin abc\nEnter AB12\n", "", ""}, []string{"login: Enter AB12"}},
		"the last line":          {[]string{"Enter AB12\n", "", "Logged in\n"}, []string{"login: Enter AB12"}},
	} {
		synctest.Test(t, func(t *testing.T) {
			var got []string
			stderr := &limitedBuffer{limit: maxStderr}
			ctx, stop := context.WithCancel(notice.With(t.Context(), &notice.Log{OnPrompt: func(line string) { got = append(got, line) }}))
			go func() {
				defer stop()
				time.Sleep(time.Second / 2)
				for _, text := range c.writes {
					_, _ = stderr.Write([]byte(text))
					time.Sleep(time.Second)
				}
			}()
			login.showPrompt(ctx, stderr.String)
			if !slices.Equal(got, c.want) {
				t.Errorf("%s: got %q, want %q", name, got, c.want)
			}
		})
	}
}

func TestMaskPromptKeepsLoginInstructions(t *testing.T) {
	for _, prompt := range []string{
		"To sign in, use a web browser to open the page https://login.test/devicelogin and enter the code F7GH2KL9Q to authenticate.",
		"Please visit the following URL in your browser: https://idp.test/realms/a/device?user_code=ABCD-EFGH",
		"https://idp.test/auth?client_id=k8s&code_challenge=E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM" +
			"&response_type=code&state=af0ifjsldkj",
		"Open https://idp.test/device?code=WDJB-MJHT",
		"Then enter the code: WDJB-MJHT",
	} {
		if got := login.maskPrompt(prompt); got != prompt {
			t.Errorf("%q became %q", prompt, got)
		}
	}
}

func TestMaskPromptHidesCredentials(t *testing.T) {
	for text, want := range map[string]string{
		"using hush": "using ********",
		"curl -u admin:abc --password 'a b' pwd=abc":             "curl -u ******** --password ******** pwd=********",
		"password: correct horse":                                "password: ********",
		"https://idp.test/?key=abc&sig=abc":                      "https://idp.test/?key=********&sig=********",
		"+ TOKEN=abc":                                            "+ TOKEN=********",
		`{"refresh_token": "abc", "expires_in": 60}`:             `{"refresh_token": "********", "expires_in": 60}`,
		`body="{\"id_token\":\"abc"`:                             `body="{\"id_token\":\"********"`,
		"Authorization: Bearer abc":                              "Authorization: Bearer ********",
		"https://me:abc@idp.test/?code=0123456789abcdef&state=1": "https://********@idp.test/?code=********&state=1",
		"https://idp.test/?hint=eyJhbGc.eyJzdWI.c2ln":            "https://idp.test/?hint=********",
		"got sha256~0123456789abcdefghij":                        "got ********",
		"-----BEGIN EC PRIVATE KEY-----\nabc\n":                  "********",
		"\x1b[1mAB12\x1b[0m":                                     "AB12",
	} {
		if got := login.maskPrompt(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}
