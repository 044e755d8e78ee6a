// Package simulation holds the seeded simulation: it runs generated scenarios on
// the production runtime, injects a fault at every point, and checks the
// promises against records kept outside it. docs/testing.md says how to run it.
package simulation
