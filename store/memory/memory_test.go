package memory_test

import (
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/store/memory"
	"github.com/legion-go/legion/store/storetest"
)

func TestStore(t *testing.T) {
	storetest.Run(t, func(*testing.T) store.Store { return memory.New() })
}

func join(t *testing.T, s *memory.Store, lease time.Duration) store.Session {
	t.Helper()
	session, err := s.Join(t.Context(), store.Process{ID: uuid.New(), Lease: lease})
	if err != nil {
		t.Fatal(err)
	}
	return session
}

func TestLeasesFollowTheClockOfABubble(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := memory.New()
		join(t, s, time.Hour)
		peer := join(t, s, time.Hour)
		for want, wait := range []time.Duration{time.Hour - 1, 1} {
			time.Sleep(wait)
			if dead, err := peer.Reap(t.Context()); err != nil || len(dead) != want {
				t.Errorf("reaped %v, %v; want %d", dead, err, want)
			}
		}
	})
}

func TestASlowReaderGetsAGapAndThenNewNotices(t *testing.T) {
	s := memory.New()
	sender, reader := join(t, s, time.Hour), join(t, s, time.Hour)
	publish := func(n int) {
		if err := sender.Publish(t.Context(), []store.Notice{{Kind: "n", Data: strconv.Itoa(n)}}); err != nil {
			t.Fatal(err)
		}
	}
	const sent = 5000
	for n := range sent {
		publish(n)
	}
	for n := 0; len(reader.Notices()) > 1; n++ {
		if got := <-reader.Notices(); got.Data != strconv.Itoa(n) {
			t.Fatalf("notice %d is %+v", n, got)
		}
	}
	publish(sent)
	if got := <-reader.Notices(); got.Kind != store.NoticeGap {
		t.Errorf("after the overflow came %+v, want a gap", got)
	}
	if got := <-reader.Notices(); got.Data != strconv.Itoa(sent) {
		t.Errorf("after the gap came %+v", got)
	}
}
