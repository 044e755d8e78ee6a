package store

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// KeyRegistry records which encryption keys a store's bytes were written with. The runtime does the
// encrypting, and a store sees only the keys' ids, which are short words of letters and digits.
//
// [Store.Join] and [Session.Renew] keep the record, in the transaction that registers the process:
//
//  1. They refuse with the error of [ProcessKeys.Check], and change nothing. So while a process
//     is registered, no other writes with a key that it lacks.
//  2. They record the key that the process writes with, and clear its Until.
//  3. They set the Until of each other key that has none, unless a registered process writes with it.
type KeyRegistry interface {
	// Keys returns the record, in any order.
	Keys(ctx context.Context) ([]KeyUse, error)
	// ForgetKey removes a key from the record, if its Until is set and is still the one given.
	ForgetKey(ctx context.Context, key KeyUse) error
}

// KeyUse is a key that a process has written with.
type KeyUse struct {
	ID string
	// Until is a time since which no process has. It is zero while one may.
	Until time.Time
}

// ProcessKeys are the ids of a process's encryption keys.
type ProcessKeys struct {
	// Writes is empty if the process does not encrypt. Otherwise it is one of Reads.
	Writes string
	Reads  []string
}

// Check returns a [KeyError] if a process with these keys lacks one of those
// that are used, or if it would write with one that a registered process lacks.
func (k ProcessKeys) Check(used []KeyUse, registered []Process) error {
	for _, key := range used {
		if !slices.Contains(k.Reads, key.ID) {
			return &KeyError{Key: key.ID}
		}
	}
	for _, p := range registered {
		if k.Writes != "" && !slices.Contains(p.Keys.Reads, k.Writes) {
			return &KeyError{Key: k.Writes, Peer: &p}
		}
	}
	return nil
}

// KeyError refuses a process whose encryption keys do not fit the store, or its other processes.
type KeyError struct {
	// Key is the id of the key that is missing.
	Key string
	// Peer, unless nil, is the process that lacks it. Otherwise the one that is refused does.
	Peer *Process
}

func (e *KeyError) Error() string {
	if e.Peer == nil {
		return fmt.Sprintf("the store is encrypted with a key that this process lacks, whose id is %s: "+
			"add that key to encryption_keys, or \"lost:%[1]s\" to give up what is under it", e.Key)
	}
	return fmt.Sprintf("pid %d on host %s lacks the encryption key %s, and could not read what this process would "+
		"write: stop it, or first deploy that key to every process as the last of encryption_keys "+
		`(after "none", if there was no key before)`, e.Peer.PID, e.Peer.Host, e.Key)
}
