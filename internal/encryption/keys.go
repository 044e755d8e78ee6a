// Package encryption encrypts what the runtime gives a store. [Keys.Wrap] does so for all of a store's opaque bytes.
//
// A ciphertext is a mark, the id of its key, a random nonce, and the output of AES-256-GCM. The AES key is derived from
// the configured one and from the value's owner: an agent, a delivery or a call. So the limit of 2^32 random nonces
// holds for each owner, and not for the store. The rest of the value's place is authenticated too.
//
// All of this is a stored format, and must not change.
package encryption

import (
	"bytes"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/legion-go/legion/store"
)

// None, as the first key, has a process write plain text while it can read the others.
const None = "none"

// lostPrefix, before a key's id, stands for a key that nobody has any more. Nothing under it can be read.
const lostPrefix = "lost:"

const (
	keyBytes = 32
	idBytes  = 4
	// mark begins with a byte that no UTF-8 has, and so no entry, JSON or text.
	mark        = "\xffL1"
	headerBytes = len(mark) + idBytes
	// overhead is how much longer a ciphertext is than its plain text: the header, the nonce and the tag.
	overhead = headerBytes + 12 + 16
)

// ErrUnreadable is a ciphertext that is damaged, is out of its place, or needs a key that the process lacks.
var ErrUnreadable = errors.New("it cannot be decrypted")

// ErrLost is the [ErrUnreadable] that no wait can mend.
var ErrLost = fmt.Errorf("%w", ErrUnreadable)

// Keys are those of one process. A nil *Keys has none: it encrypts nothing, and reads only plain text.
type Keys struct {
	all []*key
	// writes is nil if the list began with [None].
	writes *key
}

type key struct {
	id     string
	header []byte
	secret []byte
	// isLost reports that the secret is a random one, which opens nothing.
	isLost bool
}

// Parse reads keys of 32 bytes in base64, of which the first writes. For an empty list it returns nil.
// Its error shows no part of a key.
func Parse(encoded []string) (*Keys, error) {
	if len(encoded) == 0 {
		return nil, nil
	}
	keys := &Keys{}
	for i, each := range encoded {
		if i == 0 && each == None && len(encoded) > 1 {
			continue
		}
		k, err := parseKey(each)
		if err == nil && keys.find(k.header) != nil {
			err = errors.New("is the same as an earlier one")
		}
		if err == nil && i == 0 && k.isLost {
			err = errors.New(`is lost, and cannot write: put a new key or "none" before it`)
		}
		if err != nil {
			return nil, fmt.Errorf("encryption key %d %w", i+1, err)
		}
		keys.all = append(keys.all, k)
		if i == 0 {
			keys.writes = k
		}
	}
	return keys, nil
}

func parseKey(encoded string) (*key, error) {
	if id, isLost := strings.CutPrefix(encoded, lostPrefix); isLost {
		return lostKey(id)
	}
	const remedy = "make one with `openssl rand -base64 32`"
	secret, err := base64.StdEncoding.DecodeString(strings.TrimSpace(encoded))
	switch {
	case encoded == None:
		return nil, errors.New(`is "none", which can only come first, and before a key`)
	case err != nil:
		return nil, errors.New("is not base64: " + remedy)
	case len(secret) != keyBytes:
		return nil, fmt.Errorf("has %d bytes, but needs %d: %s", len(secret), keyBytes, remedy)
	}
	k := &key{secret: secret}
	id := k.derive("id", nil)[:idBytes]
	k.id = hex.EncodeToString(id)
	k.header = append([]byte(mark), id...)
	return k, nil
}

func lostKey(written string) (*key, error) {
	id, err := hex.DecodeString(strings.TrimSpace(written))
	if err != nil || len(id) != idBytes {
		return nil, errors.New("must have a key's id after " + lostPrefix + ", as in " + lostPrefix + "939ddcdc")
	}
	header := append([]byte(mark), id...)
	return &key{id: hex.EncodeToString(id), header: header, secret: []byte(rand.Text()), isLost: true}, nil
}

// derive returns 32 bytes that only a holder of the key can work out. No purpose holds a NUL.
func (k *key) derive(purpose string, from []byte) []byte {
	mac := hmac.New(sha256.New, k.secret)
	mac.Write([]byte(purpose + "\x00"))
	mac.Write(from)
	return mac.Sum(nil)
}

// find returns the key that a ciphertext names, or nil.
func (k *Keys) find(ciphertext []byte) *key {
	if k == nil {
		return nil
	}
	i := slices.IndexFunc(k.all, func(each *key) bool { return bytes.HasPrefix(ciphertext, each.header) })
	if i < 0 {
		return nil
	}
	return k.all[i]
}

// IDs returns the keys as a store knows them. Reads is in the order of the configuration.
func (k *Keys) IDs() (ids store.ProcessKeys) {
	if k == nil {
		return ids
	}
	for _, each := range k.all {
		ids.Reads = append(ids.Reads, each.id)
	}
	if k.writes != nil {
		ids.Writes = k.writes.id
	}
	return ids
}

type contextKey struct{}

// WithKeys returns a context that carries the keys, for a tool that writes to the store by itself.
func WithKeys(ctx context.Context, keys *Keys) context.Context {
	if keys == nil {
		return ctx
	}
	return context.WithValue(ctx, contextKey{}, keys)
}

// KeysFrom returns those that a context carries, or nil.
func KeysFrom(ctx context.Context) *Keys {
	keys, _ := ctx.Value(contextKey{}).(*Keys)
	return keys
}

// EncryptResult returns the result of the call with an idempotency key, as it is stored.
func (k *Keys) EncryptResult(callKey string, result []byte) []byte {
	return k.of([]byte(callKey)).encrypt(place{kind: inResult}, result)
}

// DecryptResult is the reverse of [Keys.EncryptResult].
func (k *Keys) DecryptResult(callKey string, stored []byte) ([]byte, error) {
	return k.of([]byte(callKey)).decrypt(place{kind: inResult}, stored)
}

func (k *key) cipherOf(owner []byte) cipher.AEAD {
	block, err := aes.NewCipher(k.derive("cipher", owner))
	if err != nil {
		panic(err) // Only the key's length can be wrong.
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		panic(err)
	}
	return aead
}
