// Package kubeplay embeds the Ansible collection that this repository is.
package kubeplay

import (
	"embed"
	"regexp"
)

// Collection holds the files of kubeplay.core, laid out as they are installed.
// The patterns name the plugins' suffixes, since plugins/bin may hold binaries that the collection has built.
//
//go:embed galaxy.yml LICENSE README.md meta plugins/*/*.py plugins/*/*.yml
var Collection embed.FS

//go:embed galaxy.yml
var galaxy string

// Version is the release of both the binary and the collection.
var Version = regexp.MustCompile(`(?m)^version: (\S+)$`).FindStringSubmatch(galaxy)[1]
