// Package style holds the rules of CONTRIBUTING.md that the linter has no check for, and checks the docs' links.
package style
