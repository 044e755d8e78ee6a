// Package adoption tests, outside the checkout, the ways in which a newcomer
// gets Legion: an archive, go install, and go get in a module of their own.
package adoption
