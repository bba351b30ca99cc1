//go:build integration && nopods

package playbooks

const clusterRunsPods = false
