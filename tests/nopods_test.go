//go:build nopods

package tests

const clusterRunsPods = false
