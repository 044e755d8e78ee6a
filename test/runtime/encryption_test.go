package runtime_test

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/recovery"
	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/store/memory"
	"github.com/legion-go/legion/test/support/faultstore"
)

var (
	oldKey = base64.StdEncoding.EncodeToString([]byte(strings.Repeat("o", 32)))
	newKey = base64.StdEncoding.EncodeToString([]byte(strings.Repeat("n", 32)))
)

func withKeys(keys ...string) legion.Config {
	return legion.Config{Agents: []*agent.Agent{paidAgent()}, Recovery: &recovery.Config{}, EncryptionKeys: keys}
}

// refusesKeys returns the error of a start with these keys.
func (w *world) refusesKeys(keys ...string) string {
	w.Helper()
	config := withKeys(keys...)
	config.Store = w.store
	rt, err := legion.Start(w.ctx, config)
	if _, isAboutKeys := errors.AsType[*store.KeyError](err); !isAboutKeys {
		w.Fatalf("got error %v, want a KeyError (closed: %v)", err, rt.Close())
	}
	is(w, err, legion.ErrInvalid)
	lacks(w, err.Error(), oldKey, newKey)
	return err.Error()
}

func TestKeysAreTurnedOnRotatedAndTurnedOffInRollingDeploys(t *testing.T) {
	inWorld(t, func(w *world) {
		running := w.startWith(withKeys())
		var sent []string
		deploy := func(keys ...string) {
			next := w.startWith(withKeys(keys...))
			for _, p := range []*process{running, next} {
				sent = append(sent, strings.Repeat("k", len(sent)+1))
				for i, key := range sent {
					equal(w, "the turn of a key", must(w.call(p, key, legion.Key(key))).Turn, int64(i+1))
				}
				_, err := w.call(p, "other content", legion.Key(sent[len(sent)/2]))
				is(w, err, legion.ErrKeyReused)
			}
			must(0, running.Close())
			running = next
			w.pass(time.Minute)
		}
		contains(w, w.refusesKeys(oldKey), "lacks the encryption key", "stop it")
		deploy("none", oldKey)
		deploy(oldKey)
		contains(w, w.refusesKeys(), "add that key")
		contains(w, w.refusesKeys(newKey), "add that key")
		contains(w, w.refusesKeys(newKey, oldKey), "as the last of encryption_keys")
		deploy(oldKey, newKey)
		deploy(newKey, oldKey)
		contains(w, w.refusesKeys(newKey), "a is old enough")

		needed := func() int { return must(running.EncryptionKeys(w.ctx))[1].Needed }
		w.chat(running, "b", "after the rotation")
		equal(w, "the conversations that need the old key", needed(), 1)
		must(0, running.Delete(w.ctx, "a"))
		sent = nil
		equal(w, "those after a deletion", needed(), 0)
		deploy(newKey)
		equal(w, "a message", w.show(running, "b").Conversation.Messages[0].Content, "after the rotation")

		deploy("none", newKey)
		must(running.Prune(w.ctx, time.Second))
		sent = nil
		deploy()
		lacks(w, w.log.String(), "ERROR", oldKey, newKey)
	})
}

func TestAScheduleNeedsAnOldKeyOnlyUntilItIsWrittenAgain(t *testing.T) {
	inWorld(t, func(w *world) {
		p := w.startWith(withKeys(oldKey))
		must(p.AddSchedule(w.ctx, hourlyTo("digest", "")))
		must(0, p.Close())
		p = w.startWith(withKeys(newKey, oldKey))
		equal(w, "what needs the old key", must(p.EncryptionKeys(w.ctx))[1].Needed, 1)
		w.pass(90 * time.Minute)
		must(0, p.Close())
		equal(w, "the message", must(w.startWith(withKeys(newKey)).Schedule(w.ctx, "digest")).Message, "tick")
	})
}

func TestAProcessThatMissedTheTurnToEncryptionWritesAndFailsNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		work := newProbe("work", hangFirst, agent.AtLeastOnce())
		config := withKeys()
		config.Agents = []*agent.Agent{testAgent(callThenEcho("work"), work.Tool)}
		frozen := w.startWith(config)
		frozen.cut.Store(true)
		w.pass(time.Minute)
		config.EncryptionKeys = []string{newKey}
		keyed := w.startWith(config)
		w.cast(keyed, "go")
		w.lose(keyed)

		// It gets at the run before it has renewed its lease, and so before it knows of the key.
		frozen.intercept(func(call faultstore.Call, apply func() error) error {
			if call.Method == "Renew" {
				return faultstore.ErrInjected
			}
			return apply()
		})
		frozen.cut.Store(false)
		ctx, cancel := context.WithTimeout(w.ctx, time.Minute)
		defer cancel()
		_, err := frozen.Recover(ctx, "a")
		contains(w, err.Error()+w.log.String(), "lacks the encryption key")
		equal(w, "the status", must(w.store.List(w.ctx, store.Filter{}))[0].Status, store.Running)

		frozen.tap.Store(nil)
		w.pass(time.Minute)
		_, err = frozen.Execute(w.ctx, "test", "in plain text")
		contains(w, err.Error(), "add that key")
		_, err = frozen.NewAgent("test").Cast(w.ctx, "in plain text", legion.Via(w.store))
		contains(w, err.Error(), "add that key")
		contains(w, w.log.String(), "no longer fit the store")
		equal(w, "the reply", w.wait(w.startWith(config)).Text, "ok")
		equal(w, "what is stored", w.storedIDs(), []string{"a"})
	})
}

// damagedStore changes a byte of the first entry that is loaded for the agent "a", while isOn.
type damagedStore struct {
	store.Store
	isOn func() bool
}

func (s damagedStore) Load(ctx context.Context, loads []store.Load) ([]store.Loaded, error) {
	answers, err := s.Store.Load(ctx, loads)
	for _, answer := range answers {
		if answer.Head.ID == "a" && len(answer.Entries) > 0 && s.isOn() {
			answer.Entries[0][len(answer.Entries[0])-1]++
		}
	}
	return answers, err
}

func TestARunThatCannotBeDecryptedWaitsAndHoldsUpNoOther(t *testing.T) {
	inWorld(t, func(w *world) {
		first := w.startWith(withKeys(newKey))
		w.chat(first, "a", "one")
		must(0, first.Close())

		mendedAt := time.Now().Add(time.Minute)
		config := withKeys(newKey)
		config.Store = damagedStore{Store: w.store, isOn: func() bool { return time.Now().Before(mendedAt) }}
		p := w.startWith(config)
		w.cast(p, "two")
		w.chat(p, "b", "hello")
		equal(w, "the turn", w.wait(p).Turn, 2)
		equal(w, "whether it waited", time.Now().Before(mendedAt), false)
		contains(w, w.log.String(), "entry 1: it cannot be decrypted")
		equal(w, "the failures", len(w.events(p, "a", "turn_failed")), 0)
	})
}

func TestRecoverysOtherStoresAreEncryptedToo(t *testing.T) {
	inWorld(t, func(w *world) {
		work := newProbe("work", hangFirst, agent.AtLeastOnce())
		config := withKeys(newKey)
		config.Agents = []*agent.Agent{testAgent(callThenEcho("work"), work.Tool)}
		first := w.startWith(config)
		w.cast(first, "go")
		w.lose(first)

		config.Store = memory.New()
		config.Recovery = &recovery.Config{Stores: []store.Store{w.store}}
		w.startWith(config)
		synctest.Wait()
		w.pass(time.Minute)
		root := must(w.store.Load(w.ctx, []store.Load{{ID: "a", Journals: true}}))[0]
		equal(w, "the status", root.Head.Status, store.Idle)
		for _, entry := range root.Entries {
			lacks(w, string(entry), `{"turn"`, `{"call"`)
		}
	})
}

func TestALostKeyCostsOnlyWhatIsUnderIt(t *testing.T) {
	inWorld(t, func(w *world) {
		plain := w.startWith(withKeys())
		w.chat(plain, "plain", "one")
		must(0, plain.Close())
		config := withKeys(oldKey)
		config.Agents = append(config.Agents, &agent.Agent{Name: "slow", Model: newDesk()})
		trial := w.startWith(config)
		w.chat(trial, "lost", "one")
		must(trial.Agent("slow", "open").Cast(w.ctx, "one"))
		w.chat(trial, "anns", "one", legion.For(annOfAcme))
		lost := "lost:" + must(trial.EncryptionKeys(w.ctx))[0].ID
		w.lose(trial)
		contains(w, w.refusesKeys(newKey), lost)

		config.EncryptionKeys = []string{newKey, lost}
		w.pass(time.Minute)
		p := w.startWith(config)
		w.chat(p, "plain", "two")
		_, err := p.Journal(w.ctx, "lost", 0, 10)
		contains(w, fmt.Sprint(err), "is lost")
		must(p.Agent("test", "lost").Cast(w.ctx, "two"))
		w.pass(time.Minute)
		for _, failed := range must(p.List(w.ctx, legion.Filter{Status: legion.Failed})).Items {
			contains(w, *failed.LastError, "is lost")
			is(w, p.Delete(w.ctx, failed.AgentID, legion.Force()), nil)
		}
		must(p.Erase(w.ctx, legion.Selector{Tenant: new("acme")}))
		equal(w, "what is stored", w.storedIDs(), []string{"plain"})
	})
}
