package actors

import (
	"context"
	"log/slog"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/asynkron/protoactor-go/actor"
)

func inTree(t *testing.T, test func(*testing.T, *Tree)) {
	synctest.Test(t, func(t *testing.T) {
		tree := NewTree(slog.New(slog.DiscardHandler))
		defer tree.Close()
		test(t, tree)
	})
}

func TestWatchingAnActorThatIsGoneIsAnswered(t *testing.T) {
	inTree(t, func(t *testing.T, tree *Tree) {
		gone := tree.system.NewLocalPID("gone")
		var terminated *actor.PID
		tree.Spawn("watcher", func(ctx actor.Context, message any) {
			switch m := message.(type) {
			case *actor.Started:
				ctx.Watch(gone)
			case *actor.Terminated:
				terminated = m.Who
			}
		}, nil)
		synctest.Wait()
		if !gone.Equal(terminated) {
			t.Errorf("the watcher heard of %v, want %v", terminated, gone)
		}
	})
}

func TestAChildThatStopsOrPanicsLosesNoOtherMessage(t *testing.T) {
	inTree(t, func(t *testing.T, tree *Tree) {
		var received []string
		child := tree.Spawn("child", func(ctx actor.Context, message any) {
			word, isWord := message.(string)
			if isWord {
				received = append(received, word)
			}
			switch word {
			case "stop":
				ctx.Stop(ctx.Self())
			case "panic":
				panic("asked to")
			}
		}, nil)
		sent := []string{"one", "stop", "two", "panic", "three"}
		for _, word := range sent {
			child.Send(word)
		}
		time.Sleep(time.Second)
		synctest.Wait()
		if !slices.Equal(received, sent) {
			t.Errorf("received %v, want %v", received, sent)
		}
		if restarts := tree.Describe().Children[0].Restarts; restarts != 2 {
			t.Errorf("the tree shows %d restarts, want 2", restarts)
		}
	})
}

func TestAServiceThatIsStoppedDuringItsPauseStaysStopped(t *testing.T) {
	inTree(t, func(t *testing.T, tree *Tree) {
		runs := 0
		stop := tree.Go("service", func(context.Context) {
			runs++
			panic("always")
		})
		// It runs at once, and again after 20 and 60 milliseconds.
		time.Sleep(100 * time.Millisecond)
		stop()
		time.Sleep(time.Minute)
		if runs != 3 || len(tree.Describe().Children) != 0 {
			t.Errorf("it ran %d times, want 3. The tree is %+v", runs, tree.Describe())
		}
	})
}
