// Package step is the step function: it makes every decision about a run. It has no I/O, clock or goroutine, so a
// live run and a recovered one take the same path. Package actors does the I/O.
//
// # How it is used
//
// A [Run] is the state of a root and its open sub-agents. Its owner makes one with [New] or [Load], and then repeats:
//
//  1. It says what time it is ([Run.Tick]) and what has happened: a message ([Run.Start]), a decision or a cancel
//     ([Run.Signal]), or the result of an effect ([Run.Finish]).
//  2. It calls [Run.Plan], which makes every decision that is due and returns a [Plan].
//  3. It commits the plan's entries, checkpoints and deliveries in one write.
//  4. Only then does it start the plan's effects, such as a model call or a tool call.
//
// # How it works
//
// The code is in two halves. Methods of Run decide. They record each decision as an entry with emit, which adds the
// entry to the next plan and applies it. Applying an entry, in node.apply, is the only thing that changes journaled
// state, and it decides nothing. [Load] applies the stored entries in the same way, so it arrives at the same state.
//
// The rest of the state is called live. It says what this process has in flight, and is empty after a load. That is
// all that recovery needs: a call whose marker has no outcome, and which is not in flight, was lost with its process.
//
// # Files
//
//	state.go        what is known of an agent, a turn and a call
//	run.go          Run, and emit
//	load.go         building a Run from the store
//	input.go        what the owner tells a run; recover.go has the inputs that follow a load
//	advance.go      the loop that makes the decisions that are due
//	turn.go         the next step of a turn, and how a turn ends
//	call.go         the next step of a call, and how a call ends
//	call_*.go       each kind of call (tool, task, sub-agent, snippet, signal, later), and attempts, waits, doubt,
//	                keys and slots
//	workflow*.go    a turn whose script is Go code: its replay, its waits, holding it and cancelling it
//	model_*.go      the next model request, and what follows a reply, a failure or a refusal
//	prepare.go      a turn's own instructions, model and tools
//	hook*.go        asking Prepare and the hooks, and what follows a ruling on a message, a call, a result or a reply
//	apply*.go       what each entry does to the state
//	histor*.go      the messages that a model sees, and how they are shortened or repaired
//	gate.go         steps that wait for a slot of the process; memory.go has how much memory a run needs
//	short.go        the short forms of large entries, which a load reads in their place
//	need.go         work that is left to another process, because this one lacks its tool or sub-agent
//	plan*.go        the Plan: statuses, deliveries and what telemetry needs
//	effect.go       the effects, and their results
//	definition*.go  checking an agent.Agent or a workflow, and compiling it into a Definition
//	view.go         questions about a run, which change nothing
//	outlook.go      what other definitions would do to a run, for a check before a deploy
//	playback*.go    what today's definitions make of a whole journal, for legion replay
//	abort.go        failing a run that cannot be loaded
//	fork.go         copying a conversation
//
// The transcripts in testdata show inputs beside the plans that follow them, and are a good place to start.
// TestReplayingAnyPrefixOfTheEntriesGivesTheLiveState holds the code to the rule that only apply changes state.
package step
