// Package groups keeps OpenShift's groups in step with an LDAP directory.
package groups

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-ldap/ldap/v3"
	"github.com/openshift/library-go/pkg/security/ldaputil"
	strictjson "sigs.k8s.io/json"
)

// Config is an LDAPSyncConfig, as `oc adm groups sync` reads it.
type Config struct {
	Kind         string            `json:"kind"`
	APIVersion   string            `json:"apiVersion"`
	URL          string            `json:"url"`
	BindDN       string            `json:"bindDN"`
	BindPassword any               `json:"bindPassword"`
	Insecure     bool              `json:"insecure"`
	CA           string            `json:"ca"`
	NameMapping  map[string]string `json:"groupUIDNameMapping"`

	RFC2307                  *layout `json:"rfc2307"`
	ActiveDirectory          *layout `json:"activeDirectory"`
	AugmentedActiveDirectory *layout `json:"augmentedActiveDirectory"`

	// Ignored says, a sentence each, which settings have no effect.
	Ignored []string `json:"-"`

	server   ldaputil.LDAPURL
	password string
	layout   *layout
}

// layout holds the fields of all three schemas.
type layout struct {
	Groups             search   `json:"groupsQuery"`
	GroupUID           string   `json:"groupUIDAttribute"`
	GroupName          []string `json:"groupNameAttributes"`
	Membership         []string `json:"groupMembershipAttributes"`
	Users              search   `json:"usersQuery"`
	UserUID            string   `json:"userUIDAttribute"`
	UserName           []string `json:"userNameAttributes"`
	TolerateNotFound   bool     `json:"tolerateMemberNotFoundErrors"`
	TolerateOutOfScope bool     `json:"tolerateMemberOutOfScopeErrors"`

	// groupEntries says that groups have entries of their own, and listsMembers that those name the members.
	groupEntries, listsMembers bool
}

type search struct {
	BaseDN       string `json:"baseDN"`
	Scope        string `json:"scope"`
	DerefAliases string `json:"derefAliases"`
	Filter       string `json:"filter"`
	Timeout      count  `json:"timeout"`
	PageSize     count  `json:"pageSize"`

	base         *ldap.DN
	scope, deref int
}

// count may stand in quotes, which is how older Ansible renders a number.
type count int32

func (c *count) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	number, err := strconv.ParseUint(strings.Trim(string(data), `"`), 10, 31)
	if err != nil {
		return fmt.Errorf("timeout and pageSize must be whole numbers from 0 up, got: %s", data)
	}
	*c = count(number)
	return nil
}

// ParseConfig checks a configuration, and reads its password. No error holds the password.
func ParseConfig(given map[string]any) (*Config, error) {
	c := &Config{}
	if err := c.parse(given); err != nil {
		return nil, fmt.Errorf("Invalid LDAP Sync config: %w", err)
	}
	return c, nil
}

// Password is for masking.
func (c *Config) Password() string { return c.password }

func (c *Config) parse(given map[string]any) error {
	encoded, err := json.Marshal(given)
	if err != nil {
		return err
	}
	unknown, err := strictjson.UnmarshalStrict(encoded, c, strictjson.DisallowUnknownFields)
	if err != nil {
		return errors.New(strings.NewReplacer("json: cannot unmarshal", "cannot put", "Go struct field ", "", "Config.", "", "layout.", "").Replace(err.Error()))
	}
	for _, field := range unknown {
		c.Ignored = append(c.Ignored, fmt.Sprintf("The LDAP sync config has an %v.", field))
	}
	if err := c.chooseLayout(); err != nil {
		return err
	}
	if err := c.parseURL(); err != nil {
		return err
	}
	c.password, err = readPassword(c.BindPassword)
	if err != nil {
		return fmt.Errorf("bindPassword: %w", err)
	}
	// Many servers take a name with no password for an anonymous login, which may see no groups.
	if (c.BindDN == "") != (c.password == "") {
		return errors.New("bindDN and bindPassword must both be given, or neither")
	}
	if c.Insecure && c.CA != "" {
		c.Ignored = append(c.Ignored, "ca has no effect with insecure: true.")
	}
	return nil
}

func (c *Config) parseURL() error {
	parsed, err := url.Parse(c.URL)
	// The URL is not quoted, since it may hold a password.
	if err != nil || parsed.Hostname() == "" || parsed.User != nil {
		return errors.New("url must be ldap://HOST[:PORT] or ldaps://HOST[:PORT]")
	}
	c.server, err = ldaputil.ParseURL(c.URL)
	if err != nil {
		return fmt.Errorf("url must be ldap://HOST[:PORT] or ldaps://HOST[:PORT]: %w", err)
	}
	if c.Insecure && c.server.Scheme == ldaputil.SchemeLDAPS {
		return errors.New("Cannot use ldaps scheme with insecure=true. To trust the server's certificate, name its authority's file in ca")
	}
	return nil
}

func (c *Config) hostname() string {
	name, _, _ := net.SplitHostPort(c.server.Host) // ParseURL has added the port.
	return name
}

func (c *Config) chooseLayout() error {
	const schemas = "rfc2307, activeDirectory, augmentedActiveDirectory"
	var name string
	for key, given := range map[string]*layout{"rfc2307": c.RFC2307, "activeDirectory": c.ActiveDirectory, "augmentedActiveDirectory": c.AugmentedActiveDirectory} {
		if given != nil && c.layout != nil {
			return errors.New("Exactly one schema-specific config is required, of " + schemas)
		} else if given != nil {
			name = key
			c.layout = given
		}
	}
	l := c.layout
	if l == nil {
		return errors.New("No schema-specific config was provided, should be one of " + schemas)
	}
	l.groupEntries, l.listsMembers = l != c.ActiveDirectory, l == c.RFC2307
	if err := l.check(); err != nil {
		return fmt.Errorf("%s.%w", name, err)
	}
	for sentence, applies := range map[string]bool{
		"usersQuery.filter has no effect when userUIDAttribute is dn.":   l.listsMembers && isDN(l.UserUID) && l.Users.narrows(),
		"groupsQuery.filter has no effect when groupUIDAttribute is dn.": l == c.AugmentedActiveDirectory && isDN(l.GroupUID) && l.Groups.narrows(),
		"userUIDAttribute and the tolerate settings are only for rfc2307.": !l.listsMembers &&
			(l.UserUID != "" || l.TolerateNotFound || l.TolerateOutOfScope),
		"groupsQuery, groupUIDAttribute and groupNameAttributes are not for activeDirectory.": !l.groupEntries &&
			(l.Groups != search{} || l.GroupUID != "" || l.GroupName != nil),
	} {
		if applies {
			c.Ignored = append(c.Ignored, sentence)
		}
	}
	slices.Sort(c.Ignored)
	return nil
}

// attributeName allows options and a matching rule, as in memberOf:1.2.840.113556.1.4.1941:, and nothing that would end a filter's term.
var attributeName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.;:-]*$`)

func (l *layout) check() error {
	for _, field := range []struct {
		name       string
		needed     bool
		attributes []string
	}{
		{"groupUIDAttribute", l.groupEntries, []string{l.GroupUID}},
		{"groupNameAttributes", l.groupEntries, l.GroupName},
		{"groupMembershipAttributes", true, l.Membership},
		{"userUIDAttribute", l.listsMembers, []string{l.UserUID}},
		{"userNameAttributes", true, l.UserName},
	} {
		malformed := slices.ContainsFunc(field.attributes, func(name string) bool { return !attributeName.MatchString(name) })
		if field.needed && (len(field.attributes) == 0 || malformed) {
			return fmt.Errorf("%s must name an attribute, got: %q", field.name, strings.Join(field.attributes, ", "))
		}
	}
	if err := l.Users.parse(); err != nil {
		return fmt.Errorf("usersQuery.%w", err)
	}
	if l.groupEntries {
		if err := l.Groups.parse(); err != nil {
			return fmt.Errorf("groupsQuery.%w", err)
		}
	}
	return nil
}

const anyEntry = "(objectClass=*)"

func (s *search) parse() (err error) {
	s.base, err = ldap.ParseDN(s.BaseDN)
	if err != nil || len(s.base.RDNs) == 0 {
		return fmt.Errorf("baseDN must be a DN such as ou=people,dc=example,dc=com, got: %q", s.BaseDN)
	}
	scope, err := ldaputil.DetermineLDAPScope(s.Scope)
	if err != nil {
		return fmt.Errorf("scope must be one of: base, one, sub, got: %q", s.Scope)
	}
	deref, err := ldaputil.DetermineDerefAliasesBehavior(cmp.Or(s.DerefAliases, "never"))
	if err != nil {
		return fmt.Errorf("derefAliases must be one of: never, search, base, always, got: %q", s.DerefAliases)
	}
	s.scope = int(scope)
	s.deref = int(deref)
	s.Filter = cmp.Or(strings.TrimSpace(s.Filter), anyEntry)
	if !strings.HasPrefix(s.Filter, "(") {
		s.Filter = "(" + s.Filter + ")"
	}
	if _, err := ldap.CompileFilter(s.Filter); err != nil {
		return fmt.Errorf("filter is not an LDAP filter: %w", err)
	}
	return nil
}

func (s *search) narrows() bool { return !strings.EqualFold(s.Filter, anyEntry) }

// where narrows the search to the entries that hold exactly this value.
func (s *search) where(attribute, value string) *search {
	narrowed := *s
	narrowed.Filter = fmt.Sprintf("(&%s(%s=%s))", s.Filter, attribute, ldap.EscapeFilter(value))
	return &narrowed
}

// at is the search for one entry, whatever the filter says.
func (s *search) at(dn string) *search {
	return &search{BaseDN: dn, Filter: anyEntry, Timeout: s.Timeout, scope: ldap.ScopeBaseObject, deref: s.deref}
}

func isDN(attribute string) bool { return strings.EqualFold(attribute, "dn") }
