package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/legion-go/legion/agent"
)

// Accept decodes a worker's reply and holds it to every limit of the snippet,
// as if the worker had enforced none. Its Bindings are complete, or nil.
func Accept(payload []byte, snippet *agent.Snippet, spending *Spending) (agent.Progress, Usage, error) {
	d := &decoder{b: payload}
	usage := d.usage()
	p := d.progress(snippet)
	if err := d.end(); err != nil {
		return p, usage, err
	}
	p, err := acceptProgress(p, snippet, spending)
	return p, usage, err
}

func acceptProgress(p agent.Progress, snippet *agent.Snippet, spending *Spending) (_ agent.Progress, err error) {
	for _, call := range p.Calls {
		if err := spending.Add(call, snippet); err != nil {
			return p, err
		}
	}
	validText := utf8.ValidString(p.Error) && utf8.ValidString(p.Log)
	endsTwoWays := p.Result != nil && p.Error != ""
	if !validText || endsTwoWays {
		return p, errMalformed
	}
	if p.Result != nil {
		if err := CheckJSON(p.Result); err != nil {
			return p, fmt.Errorf("the result %w", err)
		}
	}
	if p.Bindings != nil {
		p.Bindings, err = acceptBindings(p.Bindings, snippet)
	}
	return p, err
}

func acceptBindings(changes map[string]json.RawMessage, snippet *agent.Snippet) (map[string]json.RawMessage, error) {
	if !snippet.KeepBindings {
		return nil, errors.New("variables that were not asked for")
	}
	for name, value := range changes {
		validValue := value == nil || CheckJSON(value) == nil
		if !utf8.ValidString(name) || !validValue {
			return nil, errors.New("an invalid variable")
		}
		changes[name] = bytes.Clone(value) // lasts far longer than the rest of the payload
	}
	return Merge(snippet, changes)
}
