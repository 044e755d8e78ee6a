package encryption

import (
	"bytes"
	"crypto/cipher"
	"encoding/binary"
	"fmt"
)

// kind is a sort of stored value. The values are stored, as a part of what is authenticated.
type kind byte

const (
	// These belong to an agent, by its UID. An entry and its short form have one place.
	inJournal   kind = 'j'
	inExecution kind = 'x'
	// These belong to an agent by its id, since their writer may not know the UID.
	inMessages kind = 'm'
	inSignals  kind = 's'
	inNotice   kind = 'n'
	// These belong to a delivery, and to a call.
	inDelivery kind = 'd'
	inResult   kind = 'r'
	// inLastError belongs to an agent by its UID, or to a delivery.
	inLastError kind = 'e'
)

// place is where, among the values of one owner, a value is stored.
type place struct {
	kind kind
	// seq is the number of an entry.
	seq int64
}

func (p place) bytes() []byte {
	return binary.BigEndian.AppendUint64([]byte{byte(p.kind)}, uint64(p.seq))
}

// codec encrypts and decrypts the values of one owner. It is for one goroutine.
type codec struct {
	keys  *Keys
	owner []byte
	// aead is that of lastKey, which the next value most likely has too.
	lastKey *key
	aead    cipher.AEAD
}

func (k *Keys) of(owner []byte) *codec { return &codec{keys: k, owner: owner} }

func (c *codec) cipherFor(k *key) cipher.AEAD {
	if k != c.lastKey {
		c.lastKey = k
		c.aead = k.cipherOf(c.owner)
	}
	return c.aead
}

// encrypt leaves an empty value as it is, since a store can ask whether there is one.
func (c *codec) encrypt(at place, plain []byte) []byte {
	if len(plain) == 0 || c.keys == nil || c.keys.writes == nil {
		return plain
	}
	k := c.keys.writes
	out := append(make([]byte, 0, len(plain)+overhead), k.header...)
	return c.cipherFor(k).Seal(out, nil, plain, at.bytes())
}

func isEncrypted(stored []byte) bool {
	return len(stored) > overhead && bytes.HasPrefix(stored, []byte(mark))
}

// decrypt returns a value that is plain as it is. With an error, it returns the ciphertext.
func (c *codec) decrypt(at place, stored []byte) ([]byte, error) {
	if !isEncrypted(stored) {
		return stored, nil
	}
	k := c.keys.find(stored)
	if k == nil {
		return stored, errMissingKey(stored)
	}
	if k.isLost {
		return stored, fmt.Errorf("%w: its encryption key %s is lost", ErrLost, k.id)
	}
	plain, err := c.cipherFor(k).Open(nil, nil, stored[headerBytes:], at.bytes())
	if err != nil {
		return stored, fmt.Errorf("%w: it is damaged, or was moved", ErrUnreadable)
	}
	return plain, nil
}

func errMissingKey(ciphertext []byte) error {
	return fmt.Errorf("%w: this process lacks the encryption key %x", ErrUnreadable, ciphertext[len(mark):headerBytes])
}

func (c *codec) encryptError(text string) string {
	return string(c.encrypt(place{kind: inLastError}, []byte(text)))
}

// decryptError takes for plain whatever it cannot decrypt, since an error's text may hold any bytes.
func (c *codec) decryptError(stored string) string {
	plain, _ := c.decrypt(place{kind: inLastError}, []byte(stored))
	return string(plain)
}

// encryptEntries returns a copy of entries, of which the last has this number.
func (c *codec) encryptEntries(entries [][]byte, last int64) [][]byte {
	if entries == nil {
		return nil
	}
	encrypted := make([][]byte, len(entries))
	before := last - int64(len(entries))
	for i, entry := range entries {
		encrypted[i] = c.encrypt(place{kind: inJournal, seq: before + int64(i) + 1}, entry)
	}
	return encrypted
}

// decryptEntries replaces the entries, which follow the one numbered after.
func (c *codec) decryptEntries(entries [][]byte, after int64) (err error) {
	for i := range entries {
		seq := after + int64(i) + 1
		if entries[i], err = c.decrypt(place{kind: inJournal, seq: seq}, entries[i]); err != nil {
			return fmt.Errorf("entry %d: %w", seq, err)
		}
	}
	return nil
}
