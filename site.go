package legion

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/legion-go/legion/actors"
	"github.com/legion-go/legion/delivery"
	"github.com/legion-go/legion/internal/panics"
	"github.com/legion-go/legion/store"
)

// site is one store, with what the runtime runs on it. It is opened and joined when first needed.
type site struct {
	rt    *Runtime
	store store.Store
	// turn is held to open, join or close; closing ends the first two.
	turn    chan struct{}
	closing context.Context
	cancel  context.CancelFunc

	opened bool
	outbox *delivery.Outbox
	host   atomic.Pointer[actors.Host]
}

func newSite(rt *Runtime, st store.Store) *site {
	s := &site{rt: rt, store: st, turn: make(chan struct{}, 1)}
	s.closing, s.cancel = context.WithCancel(context.Background())
	return s
}

func (s *site) open(ctx context.Context) error {
	if s.opened {
		return nil
	}
	options := store.OpenOptions{SkipMigrate: s.rt.settings.SkipMigrate, Logger: s.rt.settings.Logger}
	if err := s.store.Open(ctx, options); err != nil {
		return err
	}
	s.opened = true
	return nil
}

// join returns the site's host, which it starts if need be.
func (s *site) join(ctx context.Context) (*actors.Host, error) {
	if h := s.host.Load(); h != nil {
		return h, nil
	}
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if s.rt.closed() {
		return nil, ErrClosed
	}
	if h := s.host.Load(); h != nil {
		return h, nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.closing, cancel)()
	if err := s.open(ctx); err != nil {
		return nil, err
	}
	set := &s.rt.settings
	s.outbox = delivery.NewOutbox(delivery.OutboxConfig{Channels: set.Channels, OnDemand: s.onDemand(), Grace: set.ShutdownGrace})
	h, err := actors.Join(ctx, s.rt.tree, s.hostConfig())
	if err != nil {
		return nil, actors.Unavailable(ctx, fmt.Errorf("join %s: %w", s.store, err))
	}
	s.outbox.Start(s.rt.tree, h)
	s.host.Store(h)
	return h, nil
}

// onDemand also holds for a store that is only swept, where nothing but the
// interrupted runs is this runtime's business.
func (s *site) onDemand() bool { return s.rt.settings.OnDemand || s != s.rt.sites[0] }

func (s *site) hostConfig() actors.Config {
	set, box := &s.rt.settings, s.outbox
	config := actors.Config{
		Store: s.store, Catalog: set.catalog, Limits: set.stepLimits(), Log: set.Logger, Telemetry: s.rt.telemetry,
		Lease: set.Lease, IdleTimeout: set.IdleTimeout, Grace: set.ShutdownGrace, GraceBeforeDoubt: set.graceBeforeDoubt,
		MaxAttempts: set.recovery.MaxAttempts, MaxRunning: set.Limits.RunningTurns, Trial: s.rt.trial,
		OnDemand:   s.onDemand(),
		OnDelivery: box.Added,
		OnPeerGone: func() {
			if box.Look(); set.sweeps && !s.rt.closed() {
				s.rt.sweeper.Sweep()
			}
		},
	}
	if set.OnEvent != nil {
		config.OnEvent = func(e actors.Event) {
			if err := panics.Try(func() error { set.OnEvent(eventOf(e)); return nil }); err != nil {
				set.Logger.Error("OnEvent panicked", "agent_id", e.AgentID, "error", err, "stack", panics.AsPanic(err).Stack)
			}
		}
	}
	return config
}

func (s *site) close() error {
	s.cancel()
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	var errs []error
	if h := s.host.Load(); h != nil {
		errs = append(errs, h.Drain())
		s.outbox.Close()
		errs = append(errs, h.Leave())
	}
	if s.opened {
		errs = append(errs, s.store.Close())
	}
	return errors.Join(errs...)
}
