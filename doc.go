// Package legion runs LLM agents as supervised actors inside your program. It
// commits every step, so that after a crash the agents carry on without
// repeating finished work.
//
// Describe agents with package agent, choose a store, and call [Start]. Then
// send messages through [Runtime.Agent].
package legion
