package groups

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-ldap/ldap/v3"
)

// A lookup returns one of these only if the server has responded, and never for a failure to reach it.
var (
	errNotFound   = errors.New("Entry not found")
	errOutOfScope = errors.New("Entry out of scope")
)

// directory reads groups and their members from LDAP, in any of the three schemas.
type directory struct {
	*layout

	conn *connection
	// groups and users hold the entries read so far, by UID.
	groups, users map[string]*ldap.Entry
	// membersByGroup holds each group's members by uidKey, once groupUIDsOfUsers has read all users.
	membersByGroup map[string][]*ldap.Entry
	// baseVerified holds the searches whose base DN is known to exist.
	baseVerified map[*search]bool
}

// newDirectory returns a directory with empty caches.
func newDirectory(conn *connection, l *layout) *directory {
	return &directory{
		layout:         l,
		conn:           conn,
		groups:         map[string]*ldap.Entry{},
		users:          map[string]*ldap.Entry{},
		membersByGroup: map[string][]*ldap.Entry{},
		baseVerified:   map[*search]bool{},
	}
}

// groupUIDs returns the UIDs of all groups, sorted.
func (d *directory) groupUIDs() ([]string, error) {
	if !d.listsMembers {
		return d.groupUIDsOfUsers()
	}
	entries, err := d.conn.search(&d.Groups, d.groupAttributes())
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		uid, err := firstValue(entry, d.GroupUID)
		if err != nil {
			return nil, err
		}
		if other := d.groups[uid]; other != nil && other.DN != entry.DN {
			return nil, fmt.Errorf("%s and %s have the same %s: choose a groupUIDAttribute that is unique", other.DN, entry.DN, d.GroupUID)
		}
		d.groups[uid] = entry
	}
	return slices.Sorted(maps.Keys(d.groups)), nil
}

// groupUIDsOfUsers reads all users, and returns the UIDs of the groups that they list, sorted. It caches each group's members.
func (d *directory) groupUIDsOfUsers() ([]string, error) {
	if slices.ContainsFunc(d.Membership, func(name string) bool { return strings.Contains(name, ":") }) {
		return nil, errors.New("groups cannot be listed through a matching rule in groupMembershipAttributes: name them in allow_groups")
	}
	entries, err := d.conn.search(&d.Users, slices.Concat(d.UserName, d.Membership))
	if err != nil {
		return nil, err
	}
	var all []string
	for _, entry := range entries {
		uids, err := values(entry, d.Membership...)
		if err != nil {
			return nil, err
		}
		for _, uid := range uids {
			key := uidKey(uid)
			if d.membersByGroup[key] == nil {
				all = append(all, uid)
			}
			d.membersByGroup[key] = append(d.membersByGroup[key], entry)
		}
	}
	slices.Sort(all)
	return all, nil
}

// groupAttributes returns the attributes to request for a group's entry.
func (d *directory) groupAttributes() []string {
	attributes := append([]string{d.GroupUID}, d.GroupName...)
	if d.listsMembers {
		return append(attributes, d.Membership...)
	}
	return attributes
}

// group returns a group's entry, from the cache if it was read before.
func (d *directory) group(uid string) (entry *ldap.Entry, err error) {
	if d.groups[uid] == nil {
		d.groups[uid], err = d.lookUp(&d.Groups, d.GroupUID, uid, d.groupAttributes())
	}
	return d.groups[uid], err
}

// groupName returns a group's name in the directory. In the activeDirectory schema, that is its UID.
func (d *directory) groupName(uid string) (string, error) {
	if !d.groupEntries {
		return uid, nil
	}
	entry, err := d.group(uid)
	if err != nil {
		return "", err
	}
	return firstValue(entry, d.GroupName...)
}

// exists reports whether the directory still has a group. If groups have entries, it must have one. If users list their groups,
// at least one user must list it: a sync does not find a group that no user lists, so its last members would otherwise keep
// their permissions.
func (d *directory) exists(uid string) (bool, error) {
	if d.groupEntries {
		_, err := d.group(uid)
		if errors.Is(err, errNotFound) || errors.Is(err, errOutOfScope) {
			return false, nil
		}
		if err != nil || d.listsMembers {
			return err == nil, err
		}
	}
	members, err := d.usersListingGroup(uid)
	return len(members) > 0, err
}

// memberNames returns the user names of a group's members, in the directory's order and without duplicates.
func (d *directory) memberNames(uid string) ([]string, error) {
	find := d.usersListingGroup
	if d.listsMembers {
		find = d.usersListedByGroup
	}
	members, err := find(uid)
	if err != nil {
		return nil, err
	}
	names := []string{}
	seen := map[string]bool{}
	for _, member := range members {
		name, err := firstValue(member, d.UserName...)
		if err != nil {
			return nil, err
		}
		if !seen[name] {
			names = append(names, name)
			seen[name] = true
		}
	}
	return names, nil
}

// usersListingGroup returns the users whose own entries list the group, as in the Active Directory schemas.
func (d *directory) usersListingGroup(groupUID string) ([]*ldap.Entry, error) {
	members, known := d.membersByGroup[uidKey(groupUID)]
	if known {
		return members, nil
	}
	for _, attribute := range d.Membership {
		found, err := d.conn.search(d.Users.where(attribute, groupUID), d.UserName)
		if err != nil {
			return nil, err
		}
		members = append(members, found...)
	}
	return members, nil
}

// usersListedByGroup returns the users that the group's entry lists, as in the rfc2307 schema. A member that is missing or
// outside the users' base DN is an error, unless the configuration tolerates that.
func (d *directory) usersListedByGroup(groupUID string) ([]*ldap.Entry, error) {
	group, err := d.group(groupUID)
	if err != nil {
		return nil, err
	}
	uids, err := values(group, d.Membership...)
	if err != nil {
		return nil, err
	}
	var members []*ldap.Entry
	for _, uid := range uids {
		var err error
		if d.users[uid] == nil {
			d.users[uid], err = d.lookUp(&d.Users, d.UserUID, uid, d.UserName)
		}
		notFound := errors.Is(err, errNotFound)
		outOfScope := errors.Is(err, errOutOfScope)
		switch {
		case err == nil:
			members = append(members, d.users[uid])
		case notFound && !d.TolerateNotFound:
			return nil, fmt.Errorf("%w. It is a member of %s: tolerateMemberNotFoundErrors leaves such members out", err, groupUID)
		case outOfScope && !d.TolerateOutOfScope:
			return nil, fmt.Errorf("%w. It is a member of %s: tolerateMemberOutOfScopeErrors leaves such members out", err, groupUID)
		case !notFound && !outOfScope:
			return nil, err
		}
	}
	return members, nil
}

// lookUp returns the one entry of a search whose attribute has the value. If there is none, the error wraps errNotFound or
// errOutOfScope.
func (d *directory) lookUp(within *search, attribute, value string, attributes []string) (*ldap.Entry, error) {
	s := within.where(attribute, value)
	if isDN(attribute) {
		dn, err := ldap.ParseDN(value)
		if err != nil {
			return nil, fmt.Errorf("%q is not a DN, though the UID attribute is dn: %w", value, err)
		}
		if !within.base.EqualFold(dn) && !within.base.AncestorOfFold(dn) {
			absence := fmt.Errorf("%w: dn='%s' is outside of the base dn '%s'", errOutOfScope, value, within.BaseDN)
			return nil, d.confirmAbsence(within, absence)
		}
		s = within.forDN(value)
	}
	entries, err := d.conn.search(s, attributes)
	switch {
	case err != nil && !ldap.IsErrorWithCode(err, ldap.LDAPResultNoSuchObject):
		return nil, err
	case len(entries) == 0:
		return nil, d.confirmAbsence(within, fmt.Errorf("%w for base='%s' and filter='%s'", errNotFound, s.BaseDN, s.Filter))
	case len(entries) > 1:
		return nil, fmt.Errorf("Multiple entries match %s, such as %s and %s: choose a UID attribute that is unique",
			s.Filter, entries[0].DN, entries[1].DN)
	}
	return entries[0], nil
}

// confirmAbsence returns the error absence if the search's base DN can be read, and a different error if it cannot. A misspelt
// base, or one that bindDN may not see, would otherwise make every entry look deleted.
func (d *directory) confirmAbsence(within *search, absence error) error {
	if d.baseVerified[within] {
		return absence
	}
	const noAttributes = "1.1"
	entries, err := d.conn.search(within.forDN(within.BaseDN), []string{noAttributes})
	if err != nil && !ldap.IsErrorWithCode(err, ldap.LDAPResultNoSuchObject) {
		return err
	}
	if len(entries) == 0 {
		return fmt.Errorf("The baseDN '%s' does not exist, or bindDN may not read it", within.BaseDN)
	}
	d.baseVerified[within] = true
	return absence
}

// values returns the entry's non-empty values for the named attributes, where dn stands for its DN. It rejects values that are
// not text, and an attribute that the server has truncated to a range.
func values(entry *ldap.Entry, names ...string) ([]string, error) {
	var found []string
	for _, name := range names {
		if isDN(name) {
			found = append(found, entry.DN)
		}
		for _, attribute := range entry.Attributes {
			if strings.HasPrefix(strings.ToLower(attribute.Name), strings.ToLower(name)+";range=") {
				return nil, fmt.Errorf("the server sent only a part of %s of %s: for groups this large, use augmentedActiveDirectory",
					name, entry.DN)
			}
		}
		found = append(found, entry.GetEqualFoldAttributeValues(name)...)
	}
	if slices.ContainsFunc(found, func(value string) bool { return !utf8.ValidString(value) }) {
		return nil, fmt.Errorf("%s of %s is not text: choose another attribute", strings.Join(names, " or "), entry.DN)
	}
	return slices.DeleteFunc(found, func(value string) bool { return value == "" }), nil
}

// firstValue returns the entry's first value for the named attributes, and fails if it has none.
func firstValue(entry *ldap.Entry, names ...string) (string, error) {
	found, err := values(entry, names...)
	if err != nil {
		return "", err
	}
	if len(found) == 0 {
		return "", fmt.Errorf("The entry %s has no value for %s", entry.DN, strings.Join(names, " or "))
	}
	return found[0], nil
}

// uidKey normalizes a UID for comparison. For a DN it removes differences of case and spacing, which servers ignore.
func uidKey(uid string) string {
	if dn, err := ldap.ParseDN(uid); err == nil {
		return strings.ToLower(dn.String())
	}
	return uid
}

func sameUID(a, b string) bool { return a == b || uidKey(a) == uidKey(b) }
