// Package confine takes from a worker what code that escaped the JavaScript engine would want:
// files, the network and other processes. A worker needs only memory and its two pipes.
package confine
