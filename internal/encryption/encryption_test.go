package encryption

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/store/memory"
	"github.com/legion-go/legion/store/storetest"
)

func keyOf(fill byte) string {
	return base64.StdEncoding.EncodeToString(bytes.Repeat([]byte{fill}, keyBytes))
}

func parse(t testing.TB, encoded ...string) *Keys {
	t.Helper()
	keys, err := Parse(encoded)
	if err != nil {
		t.Fatal(err)
	}
	return keys
}

func TestAWrappedStoreKeepsTheContract(t *testing.T) {
	for name, first := range map[string]string{"Encrypting": keyOf(1), "OnlyDecrypting": None} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			keys := parse(t, first, keyOf(2))
			storetest.Run(t, func(*testing.T) store.Store { return keys.Wrap(memory.New()) })
		})
	}
}

func TestWithNoKeysThereIsNoWrapper(t *testing.T) {
	inner := memory.New()
	if keys := parse(t); keys.Wrap(inner) != inner || keys.WrapPoster(inner) != inner {
		t.Error("the store is wrapped")
	}
}

func TestAMistakeInAKeyDoesNotShowIt(t *testing.T) {
	for want, keys := range map[string][]string{
		"key 1 is not base64":      {"secret!"},
		"key 2 has 6 bytes":        {keyOf(1), "secret00"},
		"key 1 has 0 bytes":        {""},
		"key 2 is the same":        {keyOf(1), keyOf(1) + "\n"},
		`key 1 is "none", which`:   {None},
		`key 2 is "none", which c`: {keyOf(1), None},
	} {
		_, err := Parse(keys)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
}

func TestACiphertextOpensOnlyInItsPlace(t *testing.T) {
	keys := parse(t, keyOf(1))
	home := place{kind: inJournal, seq: 7}
	stored := keys.of([]byte("a")).encrypt(home, []byte("text"))
	rotated := parse(t, keyOf(2), keyOf(1))
	if plain, err := rotated.of([]byte("a")).decrypt(home, stored); err != nil || string(plain) != "text" {
		t.Errorf("under the second key, got %q and error %v", plain, err)
	}
	refuses := func(what string, c *codec, at place, stored []byte) {
		if _, err := c.decrypt(at, stored); !errors.Is(err, ErrUnreadable) {
			t.Errorf("%s: got error %v", what, err)
		}
	}
	refuses("another owner", keys.of([]byte("b")), home, stored)
	refuses("another entry", keys.of([]byte("a")), place{kind: inJournal, seq: 8}, stored)
	refuses("another kind", keys.of([]byte("a")), place{kind: inExecution, seq: 7}, stored)
	refuses("another key", parse(t, keyOf(2)).of([]byte("a")), home, stored)
	refuses("no key", parse(t).of([]byte("a")), home, stored)
	refuses("damage", keys.of([]byte("a")), home, stored[:len(stored)-1])
}

func TestAPlainErrorIsNeverTakenForACiphertext(t *testing.T) {
	keys := parse(t, keyOf(1))
	inner := memory.New()
	mimic := string(keys.writes.header) + strings.Repeat("x", 100)
	root := store.Create{UID: uuid.New(), ID: "a", Checkpoint: store.Checkpoint{Status: store.Failed, LastError: mimic}}
	if err := inner.Create(t.Context(), root); err != nil {
		t.Fatal(err)
	}
	loaded, err := keys.Wrap(inner).Load(t.Context(), []store.Load{{ID: "a"}})
	if err != nil || loaded[0].Err != nil || loaded[0].Head.LastError != mimic {
		t.Errorf("got %+v and error %v", loaded, err)
	}
}

// The values were worked out with another implementation, from the format that the package describes.
func TestTheFormatDoesNotChange(t *testing.T) {
	keys := parse(t, keyOf(1))
	stored, _ := hex.DecodeString("ff4c31240c818b090909090909090909090909b8b32acd373d46de4cc1e11d8e612efbeb22bfe7")
	plain, err := keys.of([]byte("a")).decrypt(place{kind: inJournal, seq: 7}, stored)
	if err != nil || string(plain) != "text" {
		t.Errorf("got %q and error %v", plain, err)
	}
	hidden := keys.writes.hide("a", store.Receipt{Key: uuid.Max})
	const want = "ad51db01-241e-a6e3-38a5-608741f0a02a 7d264300-d352-46e5-93dc-ab20ae4999d4"
	if got := hidden.Key.String() + " " + hidden.Digest.String(); got != want {
		t.Errorf("a receipt is hidden as %s, want %s", got, want)
	}
}

func TestAGuessAtAKeyAndADigestCannotBeChecked(t *testing.T) {
	inner := memory.New()
	posts := []store.Post{{UID: uuid.New(), ID: "a", Key: uuid.New(), Digest: uuid.New()}}
	for _, s := range []store.Store{parse(t, keyOf(1)).Wrap(inner), inner} {
		answers, err := s.Post(t.Context(), posts)
		if err != nil || answers[0].Err != nil || answers[0].Duplicate {
			t.Errorf("got %+v and error %v", answers, err)
		}
	}
}
