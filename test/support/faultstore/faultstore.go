// Package faultstore puts a test between the runtime and its store, to delay,
// fail or watch each call.
package faultstore

import (
	"context"
	"errors"

	"github.com/legion-go/legion/store"
)

// ErrInjected is what a failed call returns, unless the test has an error of its own.
var ErrInjected = errors.New("injected fault")

// Call is one call of the store or of a session.
type Call struct {
	Context context.Context
	// Method is its name in the contract.
	Method string
	// Writes and Posts are the batch of a Commit or a Post. They may be changed.
	Writes []store.Write
	Posts  []store.Post
}

// Changes reports whether the call can change what is stored of agents and deliveries.
func (c Call) Changes() bool {
	switch c.Method {
	case "Claim", "Commit", "ClaimDeliveries", "UpdateDelivery":
		return true
	}
	return len(c.Posts) > 0
}

// Interceptor handles a call. Apply passes it on to the store. To return an
// error after that is to lose the answer.
type Interceptor func(call Call, apply func() error) error

// Wrap returns inner with every call that a running runtime makes intercepted.
func Wrap(inner store.Store, intercept Interceptor) store.Store {
	return &wrapped{Store: inner, intercept: intercept}
}

type wrapped struct {
	store.Store
	intercept Interceptor
}

func pass[T any](intercept Interceptor, call Call, apply func() (T, error)) (result T, err error) {
	err = intercept(call, func() (err error) {
		result, err = apply()
		return err
	})
	if err != nil {
		var none T
		return none, err
	}
	return result, nil
}

func (w *wrapped) Post(ctx context.Context, posts []store.Post) ([]store.Posted, error) {
	call := Call{Context: ctx, Method: "Post", Posts: posts}
	return pass(w.intercept, call, func() ([]store.Posted, error) { return w.Store.Post(ctx, posts) })
}

func (w *wrapped) Claim(ctx context.Context, claims []store.Claim) ([]store.Claimed, error) {
	call := Call{Context: ctx, Method: "Claim"}
	return pass(w.intercept, call, func() ([]store.Claimed, error) { return w.Store.Claim(ctx, claims) })
}

func (w *wrapped) Commit(ctx context.Context, writes []store.Write) ([]store.Committed, error) {
	call := Call{Context: ctx, Method: "Commit", Writes: writes}
	return pass(w.intercept, call, func() ([]store.Committed, error) { return w.Store.Commit(ctx, writes) })
}

func (w *wrapped) Load(ctx context.Context, loads []store.Load) ([]store.Loaded, error) {
	call := Call{Context: ctx, Method: "Load"}
	return pass(w.intercept, call, func() ([]store.Loaded, error) { return w.Store.Load(ctx, loads) })
}

func (w *wrapped) Entries(ctx context.Context, r store.Range) ([][]byte, error) {
	call := Call{Context: ctx, Method: "Entries"}
	return pass(w.intercept, call, func() ([][]byte, error) { return w.Store.Entries(ctx, r) })
}

func (w *wrapped) List(ctx context.Context, f store.Filter) ([]store.Head, error) {
	call := Call{Context: ctx, Method: "List"}
	return pass(w.intercept, call, func() ([]store.Head, error) { return w.Store.List(ctx, f) })
}

func (w *wrapped) ClaimDeliveries(ctx context.Context, c store.DeliveryClaim) ([]store.Delivery, error) {
	call := Call{Context: ctx, Method: "ClaimDeliveries"}
	return pass(w.intercept, call, func() ([]store.Delivery, error) {
		return w.Store.ClaimDeliveries(ctx, c)
	})
}

func (w *wrapped) UpdateDelivery(ctx context.Context, u store.DeliveryUpdate) error {
	call := Call{Context: ctx, Method: "UpdateDelivery"}
	return w.intercept(call, func() error { return w.Store.UpdateDelivery(ctx, u) })
}

func (w *wrapped) Definitions(ctx context.Context) ([]store.Definitions, error) {
	call := Call{Context: ctx, Method: "Definitions"}
	return pass(w.intercept, call, func() ([]store.Definitions, error) { return w.Store.Definitions(ctx) })
}

func (w *wrapped) Deaths(ctx context.Context) ([]store.Death, error) {
	call := Call{Context: ctx, Method: "Deaths"}
	return pass(w.intercept, call, func() ([]store.Death, error) { return w.Store.Deaths(ctx) })
}

func (w *wrapped) Join(ctx context.Context, p store.Process) (store.Session, error) {
	call := Call{Context: ctx, Method: "Join"}
	return pass(w.intercept, call, func() (store.Session, error) {
		inner, err := w.Store.Join(ctx, p)
		return &session{Session: inner, intercept: w.intercept}, err
	})
}

type session struct {
	store.Session
	intercept Interceptor
}

func (s *session) Renew(ctx context.Context, definitions []byte) (store.Renewal, error) {
	call := Call{Context: ctx, Method: "Renew"}
	return pass(s.intercept, call, func() (store.Renewal, error) { return s.Session.Renew(ctx, definitions) })
}

func (s *session) Reap(ctx context.Context) ([]store.Process, error) {
	call := Call{Context: ctx, Method: "Reap"}
	return pass(s.intercept, call, func() ([]store.Process, error) { return s.Session.Reap(ctx) })
}

func (s *session) Publish(ctx context.Context, notices []store.Notice) error {
	call := Call{Context: ctx, Method: "Publish"}
	return s.intercept(call, func() error { return s.Session.Publish(ctx, notices) })
}

func (s *session) Close(ctx context.Context) error {
	call := Call{Context: ctx, Method: "Close"}
	return s.intercept(call, func() error { return s.Session.Close(ctx) })
}

func (w *wrapped) DueTenants(ctx context.Context, r store.TenantRange) ([]store.DueTenant, error) {
	call := Call{Context: ctx, Method: "DueTenants"}
	return pass(w.intercept, call, func() ([]store.DueTenant, error) { return w.Store.DueTenants(ctx, r) })
}

func (w *wrapped) Balances(ctx context.Context, budgets []store.Quota) ([]store.Balance, error) {
	call := Call{Context: ctx, Method: "Balances"}
	return pass(w.intercept, call, func() ([]store.Balance, error) { return w.Store.Balances(ctx, budgets) })
}
