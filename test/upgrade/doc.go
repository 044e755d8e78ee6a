// Package upgrade runs the released program beside today's, on one database. It
// builds the released one from the repository's history.
package upgrade
