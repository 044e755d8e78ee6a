package server

import (
	"errors"
	"slices"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
)

// authorizeChat decides what the chat token may do. What is closed to it gets
// the same answer as what does not exist, so that it learns no names.
func (x *exchange) authorizeChat(a Access) error {
	switch a.Action {
	case Connect, Describe:
		return nil
	case Send:
		exposed, err := x.s.rt.Exposes(a.Agent, agent.DoorChat)
		if err == nil && !exposed {
			return errNotServed(a.Agent)
		}
		return err
	case Read:
		exposed, err := x.exposesConversation(a.AgentID)
		if err == nil && !exposed {
			return kindNotFound.errorf("no conversation with id %q is open to the chat token", a.AgentID)
		}
		return err
	case SetMetadata:
		return kindForbidden.errorf("the chat token cannot set metadata, which tools trust: use the server's token")
	}
	return errNeedsFullToken
}

var errNeedsFullToken = kindForbidden.errorf("the chat token can only send and read messages: use the server's token")

// exposesConversation reports whether id is a root whose definition is exposed to the chat token.
func (x *exchange) exposesConversation(id string) (bool, error) {
	found, err := x.lookup(id)
	if errors.Is(err, legion.ErrNotFound) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	if found.ParentAgentID != nil {
		// A sub-agent's message and reply are the arguments and the result of a call, which are hidden.
		return false, nil
	}
	if found.Workflow != slices.Contains(x.s.rt.Workflows(), found.Agent) {
		// A deploy has given an agent's name to a workflow, or the other way round, so this run has no definition.
		return false, nil
	}
	return x.s.rt.Exposes(found.Agent, agent.DoorChat)
}

func errNotServed(name string) error {
	return kindUndefined.errorf("no agent named %.100q is served to this caller", name)
}

// hideOtherNames rewords the refusals of a message that name other agents or conversations.
// Only the holder of the full token gets the runtime's own words.
func (x *exchange) hideOtherNames(name string, err error) error {
	switch {
	case x.role == roleAll:
		return err
	case errors.Is(err, legion.ErrUndefined):
		return errNotServed(name)
	case errors.Is(err, legion.ErrIDTaken), errors.Is(err, legion.ErrSubAgent):
		return kindIDTaken.errorf("this id is in use: choose another")
	case errors.Is(err, legion.ErrKeyReused):
		return kindKeyReused.errorf("this idempotency key came with another message: use a new key")
	}
	return err
}
