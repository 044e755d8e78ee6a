package trouble

import "log/slog"

// Kind is a kind of fault. The manual lists them all.
type Kind struct {
	// Name is the kind's label in metrics, and its name in the HTTP API.
	Name string
	// Message is the log's message.
	Message string
	level   slog.Level
	// subject is the log's name for [Fault.Subject].
	subject string
}

var (
	// StoreFailed is a call that some loop will make again.
	StoreFailed = &Kind{
		Name:    "store_failed",
		Message: "a call of the store failed, and will be made again",
		level:   slog.LevelWarn,
		subject: "call",
	}
	// StoreTroubled is a failure of what a store does by itself, such as listening for notices.
	StoreTroubled = &Kind{
		Name:    "store_troubled",
		Message: "the store has trouble with its own work, and keeps trying",
		level:   slog.LevelWarn,
		subject: "what",
	}
	// LeaseNotRenewed is a renewal that failed.
	LeaseNotRenewed = &Kind{
		Name:    "lease_not_renewed",
		Message: "cannot renew the lease; steps wait until the store is back",
		level:   slog.LevelWarn,
		subject: "store",
	}
	// FormatChanged is a store that a newer version has migrated.
	FormatChanged = &Kind{
		Name:    "format_changed",
		Message: "the store's format has changed; this process starts no more steps",
		level:   slog.LevelError,
		subject: "store",
	}
	// KeyMissing is a store that has begun to use an encryption key while this process was taken for dead.
	KeyMissing = &Kind{
		Name:    "key_missing",
		Message: "this process's encryption keys no longer fit the store; it writes nothing more",
		level:   slog.LevelError,
		subject: "store",
	}
	// RunWaitsForStore is a run, or a post to it, that has been held up for seconds.
	RunWaitsForStore = &Kind{
		Name:    "run_waits_for_store",
		Message: "a run waits for the store",
		level:   slog.LevelWarn,
	}
	// SweepFailed is a store that recovery could not read.
	SweepFailed = &Kind{
		Name:    "sweep_failed",
		Message: "cannot look for interrupted runs; a later sweep tries again",
		level:   slog.LevelError,
		subject: "store",
	}
	// StoreWentBack is a store that no longer has what it had acknowledged.
	StoreWentBack = &Kind{
		Name: "store_went_back",
		Message: "the store has lost commits, as after a restore or a failover to a standby that lagged; " +
			"steps may run again",
		level:   slog.LevelError,
		subject: "store",
	}
	// FollowerAhead is a sign of the same, unless the follower made its cursor up.
	FollowerAhead = &Kind{
		Name:    "follower_ahead",
		Message: "a follower is ahead of the journal; the store may have lost commits, as after a restore",
		level:   slog.LevelError,
		subject: "store",
	}
	// NotStored is a write that the store will never take, and whose run cannot show that.
	NotStored = &Kind{
		Name:    "not_stored",
		Message: "the store refused a write, which is given up",
		level:   slog.LevelError,
		subject: "what",
	}
	// ContextIgnored is a tool, a model, a reconciler or a channel that does not return.
	ContextIgnored = &Kind{
		Name:    "context_ignored",
		Message: "a step has not returned although its context has ended, and is left running",
		level:   slog.LevelWarn,
		subject: "step",
	}
	// Panicked is a panic that no run records.
	Panicked = &Kind{
		Name:    "panicked",
		Message: "code panicked, and the runtime goes on without it",
		level:   slog.LevelError,
		subject: "in",
	}
	// LimitsIgnored is a tenant whose own limits could not be had.
	LimitsIgnored = &Kind{
		Name:    "limits_ignored",
		Message: "Tenants.Own panicked or gave limits that cannot be, so a tenant has the usual ones",
		level:   slog.LevelError,
	}
	// ExportFailed is telemetry that a command could not send to its collector.
	ExportFailed = &Kind{
		Name:    "export_failed",
		Message: "telemetry is lost",
		level:   slog.LevelWarn,
		subject: "what",
	}
	// WorkGivenUp is a call or a sub-agent that no process defines any more. Each such run also logs a line.
	WorkGivenUp = &Kind{
		Name:    "work_given_up",
		Message: "open calls need what no process has any more, and end in an error or in doubt",
		level:   slog.LevelError,
		subject: "need",
	}
	// Overloaded is a request that was refused, or a run that was let go, for want of memory.
	Overloaded = &Kind{
		Name:    "overloaded",
		Message: "memory is short, so large requests are refused and turns wait in the store",
		level:   slog.LevelWarn,
		subject: "what",
	}
	// RunStalled is a root that no live process can take up.
	RunStalled = &Kind{
		Name:    "run_stalled",
		Message: "a run has work to do, but no live process defines its agent",
		level:   slog.LevelWarn,
		subject: "agent",
	}
	// DeliveryStalled is a delivery that no live process can send.
	DeliveryStalled = &Kind{
		Name:    "delivery_stalled",
		Message: "a delivery waits, but no live process has its channel",
		level:   slog.LevelWarn,
		subject: "channel",
	}
)
