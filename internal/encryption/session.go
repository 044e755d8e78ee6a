package encryption

import (
	"context"
	"encoding/base64"
	"slices"
	"strings"
	"sync"

	"github.com/legion-go/legion/store"
)

// noticeMark begins the data of a notice that is a ciphertext, in base64.
const noticeMark = "~"

// session encrypts notices, which carry a model's text and can reach a database's log.
type session struct {
	inner store.Session
	keys  *Keys
	// notices is nil if the store carries none.
	notices   chan store.Notice
	stop      context.CancelFunc
	listening sync.WaitGroup
}

func newSession(inner store.Session, keys *Keys) *session {
	ctx, stop := context.WithCancel(context.Background())
	s := &session{inner: inner, keys: keys, stop: stop}
	if from := inner.Notices(); from != nil {
		s.notices = make(chan store.Notice)
		s.listening.Go(func() { s.listen(ctx, from) })
	}
	return s
}

func (s *session) listen(ctx context.Context, from <-chan store.Notice) {
	for {
		select {
		case <-ctx.Done():
			return
		case n := <-from:
			select {
			case <-ctx.Done():
			case s.notices <- s.decrypt(n):
			}
		}
	}
}

// decrypt leaves a notice that it cannot decrypt as it is. Its data then means nothing to the receiver.
func (s *session) decrypt(n store.Notice) store.Notice {
	encoded, isMarked := strings.CutPrefix(n.Data, noticeMark)
	stored, err := base64.StdEncoding.DecodeString(encoded)
	if !isMarked || err != nil || !isEncrypted(stored) {
		return n
	}
	if plain, err := s.keys.of([]byte(n.ID)).decrypt(place{kind: inNotice}, stored); err == nil {
		n.Data = string(plain)
	}
	return n
}

func (s *session) Publish(ctx context.Context, notices []store.Notice) error {
	notices = slices.Clone(notices)
	for i, n := range notices {
		if n.Data != "" && s.keys.writes != nil {
			stored := s.keys.of([]byte(n.ID)).encrypt(place{kind: inNotice}, []byte(n.Data))
			notices[i].Data = noticeMark + base64.StdEncoding.EncodeToString(stored)
		}
	}
	return s.inner.Publish(ctx, notices)
}

func (s *session) Notices() <-chan store.Notice { return s.notices }

func (s *session) Renew(ctx context.Context, definitions []byte) (store.Renewal, error) {
	return s.inner.Renew(ctx, definitions)
}

func (s *session) Reap(ctx context.Context) ([]store.Process, error) { return s.inner.Reap(ctx) }

func (s *session) Close(ctx context.Context) error {
	s.stop()
	s.listening.Wait()
	return s.inner.Close(ctx)
}
