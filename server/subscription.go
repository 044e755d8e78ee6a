package server

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"time"

	"github.com/legion-go/legion"
)

type commandType string

const (
	subscribe   commandType = "subscribe"
	unsubscribe commandType = "unsubscribe"
)

// command is a message from a WebSocket's client.
type command struct {
	Type       commandType `json:"type"`
	AgentID    string      `json:"agent_id"`
	After      int64       `json:"after,omitempty"`
	WholeReply bool        `json:"whole_reply,omitempty"`
	Wait       bool        `json:"wait,omitempty"`
}

func (command) fieldDescriptions() map[string]string {
	return map[string]string{
		"after":       "Start after the entry with this seq. Default 0: from the first.",
		"whole_reply": "Also send the text so far of a reply that is being written.",
		"wait":        waitDescription,
	}
}

var commandShape = strictSchema(reflect.TypeFor[command]())

// parseCommand returns an empty command with any error. The problem that is sent then names
// no agent, since one that did would tell the client that its subscription has ended.
func parseCommand(data []byte, depth int) (command, error) {
	cmd, err := decode[command](data, commandShape, depth)
	if err != nil {
		return command{}, err
	}
	if cmd.Type != subscribe && cmd.Type != unsubscribe {
		return command{}, kindInvalid.errorf("the type is %.40q, but must be subscribe or unsubscribe", cmd.Type)
	}
	return cmd, nil
}

// subscription sends one agent's events to a socket.
type subscription struct {
	ctx    context.Context
	cancel context.CancelFunc
	// done is closed once the subscription sends nothing more.
	done chan struct{}
}

// readCommands answers each command before it reads the next. It reads until the
// connection closes, since it is also what receives pongs and the closing handshake.
func (c *socket) readCommands() error {
	for {
		_, data, err := c.conn.Read(context.Background())
		if err != nil {
			return errGone
		}
		cmd, err := parseCommand(data, c.x.s.rt.Limits().JSONDepth)
		if err == nil {
			err = c.runCommand(cmd)
		}
		if err == nil {
			continue
		}
		if err := c.sendProblem(cmd.AgentID, err); err != nil {
			return err
		}
	}
}

// sendProblem tells the client of an error that concerns one command or subscription.
// An error that concerns the whole socket is returned instead, so that the socket closes.
func (c *socket) sendProblem(id string, err error) error {
	if c.ctx.Err() != nil || errors.Is(err, errGone) || errors.Is(err, legion.ErrClosed) {
		return err
	}
	return c.send(c.x.problemEvent(id, err))
}

// runCommand ends any subscription to the command's agent, and starts a new one if it is asked to.
func (c *socket) runCommand(cmd command) error {
	if old := c.following[cmd.AgentID]; old != nil {
		old.cancel()
		<-old.done
	}
	// Subscriptions that have ended, here or by themselves, stop counting against the limit.
	maps.DeleteFunc(c.following, func(_ string, sub *subscription) bool { return sub.ctx.Err() != nil })
	if cmd.Type == unsubscribe {
		return c.confirm(cmd.AgentID, "unsubscribed")
	}
	return c.subscribe(cmd)
}

func (c *socket) confirm(id, what string) error {
	return c.send(legion.Event{AgentID: id, Type: what, Time: time.Now().UTC(), Data: json.RawMessage("{}")})
}

func (c *socket) subscribe(cmd command) error {
	id := cmd.AgentID
	if most := c.x.s.options.MaxSubscriptions; len(c.following) >= most {
		return kindSubscriptions.errorf("this connection has reached the limit of %d subscriptions: "+
			"end one, or open another connection", most)
	}
	if err := c.x.authorizeFollowing(id); err != nil {
		return err
	}
	asked := following{id: id, after: cmd.After, wholeReply: cmd.WholeReply, wait: cmd.Wait}
	if err := c.x.checkFollowing(c.ctx, asked); err != nil {
		return err
	}
	if err := c.confirm(id, "subscribed"); err != nil {
		return err
	}
	sub := &subscription{done: make(chan struct{})}
	sub.ctx, sub.cancel = context.WithCancel(c.ctx)
	c.following[id] = sub
	c.spawn(func() error { return c.follow(sub, asked) })
	return nil
}

// follow sends an agent's events until the subscription ends.
func (c *socket) follow(sub *subscription, asked following) error {
	defer close(sub.done)
	for event, err := range c.x.events(sub.ctx, asked) {
		if sub.ctx.Err() != nil {
			break
		}
		if err != nil {
			// Cancelling first lets a client that hears of the end subscribe again within the limit.
			sub.cancel()
			return c.sendProblem(asked.id, err)
		}
		if err := c.send(event); err != nil {
			return err
		}
	}
	return nil
}
