package inventory

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Inventory is the hosts and groups of some listings.
type Inventory struct {
	Hosts []*Host `json:"hosts"`
	// Groups has every group, with its child groups.
	Groups map[string][]string `json:"groups"`
}

// Host is a running container or a service.
type Host struct {
	Name string `json:"name"`
	// FullName also names the namespace and the cluster, whether or not Name has to.
	FullName string `json:"full_name"`
	// Source is the index of the first listing that holds the host.
	Source int            `json:"source"`
	Groups []string       `json:"groups"`
	Vars   map[string]any `json:"vars"`

	Namespace string `json:"namespace"`
	// Pod and Container are empty for a service.
	Pod       string `json:"pod"`
	Container string `json:"container"`

	shortName string
	labels    map[string]string
	// excluded marks a container that is not running, and so is no host. It still claims its names,
	// so that a short name does not pass to a container of the same name in another namespace.
	excluded bool
}

// Build turns listings into named hosts and their groups. An object in two listings of the same server becomes one host.
// A container that is not running is left out.
func Build(listings []Listing) (Inventory, error) {
	type identity struct{ server, namespace, name string }
	var (
		hosts      []*Host
		namespaces = map[string]bool{}
		known      = map[identity]*Host{}
		servers    = map[string]string{} // by the name of the cluster's group
		groups     = map[string][]string{}
	)
	for index, listing := range listings {
		group := clusterGroup(listing.Source)
		if other, taken := servers[group]; taken && other != listing.Server {
			return Inventory{}, fmt.Errorf("%s and %s would both be the group %s: give each connection a `name` of its own",
				other, listing.Server, group)
		}
		servers[group] = listing.Server
		groups[group] = []string{}
		for _, namespace := range listing.Namespaces {
			namespaces[namespace] = true
		}
		for _, host := range hostsOf(listing) {
			id := identity{listing.Server, host.Namespace, host.shortName}
			if known[id] == nil {
				host.Source = index
				host.FullName = host.namespacedName() + "." + group
				known[id] = host
				hosts = append(hosts, host)
			}
			known[id].Groups = append(known[id].Groups, group)
			namespaces[host.Namespace] = true
		}
	}
	addGroups(groups, hosts, namespaces)
	if err := assignNames(hosts, groups); err != nil {
		return Inventory{}, err
	}
	running := slices.DeleteFunc(hosts, func(host *Host) bool { return host.excluded })
	return Inventory{Hosts: append([]*Host{}, running...), Groups: groups}, nil
}

// addGroups adds the groups of the namespaces and labels, and puts each running host in its own. A namespace's group is not
// a child of a cluster's: two clusters may share it, and each would then contain the other's hosts.
func addGroups(groups map[string][]string, hosts []*Host, namespaces map[string]bool) {
	for namespace := range namespaces {
		group := groupName("namespace_" + namespace)
		children := []string{group + "_pods", group + "_services"}
		for _, suffix := range []string{"-pods", "-services"} {
			// The namespace web-pods must not join the pods of the namespace web.
			if other, found := strings.CutSuffix(namespace, suffix); found && namespaces[other] {
				group += "_"
			}
		}
		groups[group] = children
		groups[children[0]] = []string{}
		groups[children[1]] = []string{}
	}
	for _, host := range hosts {
		if host.excluded {
			continue
		}
		kind := "_pods"
		if host.Pod == "" {
			kind = "_services"
		}
		host.Groups = append(host.Groups, groupName("namespace_"+host.Namespace+kind))
		for _, key := range slices.Sorted(maps.Keys(host.labels)) {
			group := groupName("label_" + key + "_" + host.labels[key])
			host.Groups = append(host.Groups, group)
			groups[group] = []string{}
		}
	}
}

// assignNames gives each host the shortest of its three names that no other host or group could have,
// so that no name depends on the order of the hosts.
func assignNames(hosts []*Host, groups map[string][]string) error {
	claims := map[string]int{"all": 1, "ungrouped": 1, "localhost": 1}
	for group := range groups {
		claims[group]++
	}
	for _, host := range hosts {
		for _, name := range host.names() {
			claims[name]++
		}
	}
	for _, host := range hosts {
		names := host.names()
		free := slices.IndexFunc(names, func(name string) bool { return claims[name] == 1 })
		if free < 0 {
			return fmt.Errorf("two hosts would be named %s: give the connection another `name`", host.FullName)
		}
		host.Name = names[free]
	}
	return nil
}

// names returns the names that the host could have, the shortest first.
func (h *Host) names() []string { return []string{h.shortName, h.namespacedName(), h.FullName} }

// namespacedName returns NAME.NAMESPACE. It cannot be another host's short name,
// since neither a container's nor a service's name has a dot.
func (h *Host) namespacedName() string { return h.shortName + "." + h.Namespace }

// clusterGroup returns the name of a source's group: its Name, or else its server's address.
func clusterGroup(source Source) string {
	_, address, _ := strings.Cut(source.Server, "://")
	return groupName(cmp.Or(source.Name, address))
}

var invalidGroupChars = regexp.MustCompile(`\W`)

// groupName turns text into a valid name for an Ansible group.
func groupName(text string) string {
	name := invalidGroupChars.ReplaceAllString(text, "_")
	if name == "" || (name[0] >= '0' && name[0] <= '9') {
		return "_" + name
	}
	return name
}
