package process

import "context"

type lingerKey struct{}

// AllowLingering marks the context of a call whose tool has no reconciler.
//
// A reconciler's "not done" is believed once the call's deadline has passed, so a
// program must be dead by then. Only the runtime knows that a tool has none, since
// one can be added to any copy of it. Without this mark, it is taken to have one.
func AllowLingering(ctx context.Context) context.Context {
	return context.WithValue(ctx, lingerKey{}, true)
}

// MayLinger reports whether the program behind a call may still run after the call's deadline.
func MayLinger(ctx context.Context) bool {
	_, hasDeadline := ctx.Deadline()
	return !hasDeadline || ctx.Value(lingerKey{}) != nil
}

type jobKey struct{}

// AllowLeavingJob marks the context of a call whose result is posted later. Only the runtime knows that of a tool.
func AllowLeavingJob(ctx context.Context) context.Context {
	return context.WithValue(ctx, jobKey{}, true)
}

// MayLeaveJob reports whether the program behind a call may leave a job running. See [Spec.LeavesJob].
func MayLeaveJob(ctx context.Context) bool { return ctx.Value(jobKey{}) != nil }
