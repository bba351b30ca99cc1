//go:build integration && !nopods

package tests

const clusterRunsPods = true
