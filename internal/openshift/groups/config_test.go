package groups

import (
	"context"
	"maps"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/go-ldap/ldap/v3"
	"sigs.k8s.io/yaml"
)

// configWith replaces top-level keys of a valid configuration.
func configWith(t *testing.T, changes string) (*Config, error) {
	t.Helper()
	given := map[string]any{}
	for _, text := range []string{`
url: ldap://ldap.test
bindDN: cn=reader
bindPassword: s3cret
activeDirectory: {usersQuery: {baseDN: dc=test}, userNameAttributes: [cn], groupMembershipAttributes: [memberOf]}`, changes} {
		var part map[string]any
		if err := yaml.Unmarshal([]byte(text), &part); err != nil {
			t.Fatal(err)
		}
		maps.Copy(given, part)
	}
	return ParseConfig(given)
}

func TestParseConfigErrors(t *testing.T) {
	t.Parallel()
	const attributes = "activeDirectory: {userNameAttributes: [cn], groupMembershipAttributes: [memberOf], usersQuery: "
	for changes, want := range map[string]string{
		"url: ''":                                                  "url must be",
		"url: http://ldap.test":                                    "url must be",
		"url: ldap://me:s3cret@ldap.test":                          "url must be",
		"{url: 'ldaps://a', insecure: true}":                       "Cannot use ldaps",
		"bindPassword: ''":                                         "both be given",
		"bindPassword: [s3cret]":                                   "give text in quotes",
		"bindPassword: {value: s3cret, env: A}":                    "exactly one",
		"bindPassword: {s3cret: a}":                                "exactly one",
		"bindPassword: {env: KUBEPLAY_NOT_SET}":                    "KUBEPLAY_NOT_SET is not set",
		"bindPassword: {file: missing}":                            "no such file",
		"insecure: maybe":                                          "cannot put string into insecure of type bool",
		"activeDirectory: null":                                    "No schema-specific config",
		"rfc2307: {}":                                              "Exactly one",
		"activeDirectory: {}":                                      "activeDirectory.groupMembershipAttributes must name",
		attributes + "{}}":                                         "usersQuery.baseDN must be a DN",
		attributes + "{baseDN: a=b, scope: all}}":                  "scope must be one of",
		attributes + "{baseDN: a=b, filter: (a}}":                  "not an LDAP filter",
		attributes + "{pageSize: -1}}":                             "whole numbers",
		"activeDirectory: {groupMembershipAttributes: ['a=*)(b']}": "must name an attribute",
	} {
		if _, err := configWith(t, changes); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: want %q, got %v", changes, want, err)
		}
	}
}

func TestSearchWhereEscapesValue(t *testing.T) {
	t.Parallel()
	for code := range 256 {
		value := "a" + string([]byte{byte(code)}) + ")(b=*"
		filter, err := ldap.CompileFilter((&search{Filter: anyEntry}).where("uid", value).Filter)
		if err != nil {
			t.Fatalf("%q: %v", value, err)
		}
		term := filter.Children[1]
		if len(filter.Children) != 2 || term.Tag != ldap.FilterEqualityMatch || term.Children[1].Data.String() != value {
			t.Errorf("%q changed the filter's meaning", value)
		}
	}
}

func TestConnectTimeoutAndCancellation(t *testing.T) {
	t.Parallel()
	unresponsive, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer unresponsive.Close()
	address := unresponsive.Addr().String()
	for _, changes := range []string{"url: ldap://" + address, "url: ldaps://" + address, "insecure: true\nurl: ldap://" + address} {
		config, err := configWith(t, changes)
		if err != nil {
			t.Fatal(err)
		}
		// On a busy machine the dial itself may meet the limit.
		_, err = connect(t.Context(), config, 100*time.Millisecond)
		if err == nil || !strings.Contains(err.Error(), "no response within") && !strings.Contains(err.Error(), "i/o timeout") {
			t.Errorf("%s: got %v", changes, err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		if _, err := connect(ctx, config, time.Hour); err == nil {
			t.Errorf("%s: the login passed", changes)
		}
		cancel()
	}
}
