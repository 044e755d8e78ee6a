// Package benchmarks measures how the runtime's costs scale, as ratios from one
// run. The comparison with other systems is in the module bench.
package benchmarks
