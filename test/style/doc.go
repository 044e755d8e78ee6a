// Package style holds the rules of CONTRIBUTING.md that the linter has no check for.
package style
