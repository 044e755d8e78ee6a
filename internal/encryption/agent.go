package encryption

import (
	"cmp"
	"errors"
	"slices"

	"github.com/legion-go/legion/store"
)

func (c *codec) encryptCheckpoint(checkpoint *store.Checkpoint) {
	checkpoint.Execution = c.encrypt(place{kind: inExecution}, checkpoint.Execution)
	checkpoint.LastError = c.encryptError(checkpoint.LastError)
}

func (k *Keys) decryptHead(head *store.Head) error { return k.of(head.UID[:]).decryptHead(head) }

func (c *codec) decryptHead(head *store.Head) (err error) {
	if c.keys.writes != nil && head.LargestUnread > int64(overhead) {
		// For a message that is plain this is a little low, which an estimate of memory can bear.
		head.LargestUnread -= int64(overhead)
	}
	head.LastError = c.decryptError(head.LastError)
	head.Execution, err = c.decrypt(place{kind: inExecution}, head.Execution)
	if errors.Is(err, ErrLost) {
		// The run can then be claimed and marked failed, which frees its place. A load of it reports the error.
		head.Execution = nil
		return nil
	}
	return err
}

func (k *Keys) decryptAgent(a *store.Agent) error {
	c := k.of(a.Head.UID[:])
	return cmp.Or(c.decryptHead(&a.Head), c.decryptEntries(a.Entries, a.Head.Seq-int64(len(a.Entries))))
}

func (k *Keys) decryptLoaded(loaded *store.Loaded) error {
	err := k.decryptAgent(&loaded.Agent)
	for i := range loaded.Descendants {
		err = cmp.Or(err, k.decryptAgent(&loaded.Descendants[i]))
	}
	inbox := k.of([]byte(loaded.Head.ID))
	return cmp.Or(err, inbox.decryptItems(inMessages, loaded.Messages), inbox.decryptItems(inSignals, loaded.Signals))
}

func (c *codec) decryptItems(lane kind, items []store.Item) (err error) {
	for i := range items {
		if items[i].Body, err = c.decrypt(place{kind: lane}, items[i].Body); err != nil {
			return err
		}
	}
	return nil
}

// CheckPlain returns what a store of [Keys.Wrap] would if an answer holds a ciphertext. A process with no keys can
// meet one between being taken for dead and finding that out, and must not take it for a journal that is damaged.
func CheckPlain(loaded *store.Loaded) error {
	found := firstEncrypted(&loaded.Agent)
	for i := 0; found == nil && i < len(loaded.Descendants); i++ {
		found = firstEncrypted(&loaded.Descendants[i])
	}
	for _, lane := range [...][]store.Item{loaded.Messages, loaded.Signals} {
		for _, item := range lane {
			if isEncrypted(item.Body) {
				found = item.Body
			}
		}
	}
	if found == nil {
		return nil
	}
	return mustWait(loaded.Head.ID, errMissingKey(found))
}

func firstEncrypted(a *store.Agent) []byte {
	if i := slices.IndexFunc(a.Entries, isEncrypted); i >= 0 {
		return a.Entries[i]
	}
	if isEncrypted(a.Head.Execution) {
		return a.Head.Execution
	}
	return nil
}
