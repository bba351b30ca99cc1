// Package groups syncs OpenShift's groups from an LDAP directory.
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

	// Ignored holds a warning for each setting that has no effect.
	Ignored []string `json:"-"`

	server   ldaputil.LDAPURL
	password string
	// layout is the one of the three schema sections that is set.
	layout *layout
}

// layout is the rfc2307, activeDirectory or augmentedActiveDirectory section of a Config. It has the fields of all three
// schemas.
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

	// groupEntries is set if groups have LDAP entries of their own, which is so in all schemas but activeDirectory.
	groupEntries bool
	// listsMembers is set if a group's entry lists its members, as in rfc2307. Otherwise each user's entry lists its groups.
	listsMembers bool
}

// search is an LDAP query of a Config. Its unexported fields are filled in by parse.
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

// count is a non-negative integer. It may be quoted, which is how older Ansible renders a templated number.
type count int32

// UnmarshalJSON accepts a number, a quoted number or null.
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

// ParseConfig validates a configuration, and reads its password. No error quotes the password.
func ParseConfig(given map[string]any) (*Config, error) {
	c := &Config{}
	if err := c.parse(given); err != nil {
		return nil, fmt.Errorf("Invalid LDAP Sync config: %w", err)
	}
	return c, nil
}

// Password returns the bind password, so that the caller can mask it.
func (c *Config) Password() string { return c.password }

// parse decodes and validates the LDAP sync config into c, and reads the bind password, which may be in a file or a variable.
// An unknown field, or one with no effect, is not an error: it adds a sentence to c.Ignored.
func (c *Config) parse(given map[string]any) error {
	encoded, err := json.Marshal(given)
	if err != nil {
		return err
	}
	unknown, err := strictjson.UnmarshalStrict(encoded, c, strictjson.DisallowUnknownFields)
	if err != nil {
		hideGoTypes := strings.NewReplacer("json: cannot unmarshal", "cannot put", "Go struct field ", "", "Config.", "", "layout.", "")
		return errors.New(hideGoTypes.Replace(err.Error()))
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
	// Many servers treat a DN with no password as an anonymous bind, which may see no groups.
	if (c.BindDN == "") != (c.password == "") {
		return errors.New("bindDN and bindPassword must both be given, or neither")
	}
	if c.Insecure && c.CA != "" {
		c.Ignored = append(c.Ignored, "ca has no effect with insecure: true.")
	}
	return nil
}

// parseURL validates the URL, and sets c.server.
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

// chooseLayout sets c.layout to the one schema section that is given, and validates it. It also notes the settings that the
// schema ignores.
func (c *Config) chooseLayout() error {
	const schemas = "rfc2307, activeDirectory, augmentedActiveDirectory"
	var name string
	sections := map[string]*layout{
		"rfc2307":                  c.RFC2307,
		"activeDirectory":          c.ActiveDirectory,
		"augmentedActiveDirectory": c.AugmentedActiveDirectory,
	}
	for key, section := range sections {
		if section == nil {
			continue
		}
		if c.layout != nil {
			return errors.New("Exactly one schema-specific config is required, of " + schemas)
		}
		name = key
		c.layout = section
	}
	l := c.layout
	if l == nil {
		return errors.New("No schema-specific config was provided, should be one of " + schemas)
	}
	l.groupEntries = l != c.ActiveDirectory
	l.listsMembers = l == c.RFC2307
	if err := l.validate(); err != nil {
		return fmt.Errorf("%s.%w", name, err)
	}
	c.Ignored = append(c.Ignored, l.ignoredSettings()...)
	slices.Sort(c.Ignored)
	return nil
}

// ignoredSettings returns a warning for each setting that is given, but has no effect in this schema.
func (l *layout) ignoredSettings() (warnings []string) {
	if l.listsMembers && isDN(l.UserUID) && l.Users.hasFilter() {
		warnings = append(warnings, "usersQuery.filter has no effect when userUIDAttribute is dn.")
	}
	isAugmented := l.groupEntries && !l.listsMembers
	if isAugmented && isDN(l.GroupUID) && l.Groups.hasFilter() {
		warnings = append(warnings, "groupsQuery.filter has no effect when groupUIDAttribute is dn.")
	}
	if !l.listsMembers && (l.UserUID != "" || l.TolerateNotFound || l.TolerateOutOfScope) {
		warnings = append(warnings, "userUIDAttribute and the tolerate settings are only for rfc2307.")
	}
	if !l.groupEntries && (l.Groups != search{} || l.GroupUID != "" || l.GroupName != nil) {
		warnings = append(warnings, "groupsQuery, groupUIDAttribute and groupNameAttributes are not for activeDirectory.")
	}
	return warnings
}

// attributeName matches an attribute name that is safe to put in a filter. It allows options and a matching rule, as in
// memberOf:1.2.840.113556.1.4.1941:.
var attributeName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.;:-]*$`)

// validate checks the attribute names that the schema requires, and parses its queries.
func (l *layout) validate() error {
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

// anyEntry is the filter that matches every entry.
const anyEntry = "(objectClass=*)"

// parse validates the LDAP query, and stores its parsed base DN, scope and alias handling in s.
// It also rewrites Filter: an empty one matches every entry, and missing parentheses are added.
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

// hasFilter reports whether the search has a filter other than the default.
func (s *search) hasFilter() bool { return !strings.EqualFold(s.Filter, anyEntry) }

// where returns a copy of the search that matches only the entries whose attribute has exactly this value.
func (s *search) where(attribute, value string) *search {
	narrowed := *s
	narrowed.Filter = fmt.Sprintf("(&%s(%s=%s))", s.Filter, attribute, ldap.EscapeFilter(value))
	return &narrowed
}

// forDN returns a search for the one entry with this DN. It drops the filter.
func (s *search) forDN(dn string) *search {
	return &search{BaseDN: dn, Filter: anyEntry, Timeout: s.Timeout, scope: ldap.ScopeBaseObject, deref: s.deref}
}

func isDN(attribute string) bool { return strings.EqualFold(attribute, "dn") }
