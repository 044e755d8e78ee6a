package replay

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/pace"
	"github.com/legion-go/legion/internal/panics"
	"github.com/legion-go/legion/internal/step"
)

// mostFailuresInARow is after how many steps without a reply a model is asked no more.
const mostFailuresInARow = 10

var errNotAsked = fmt.Errorf("the model was not asked, since it had failed %d steps in a row", mostFailuresInARow)

// errPreparedModel keeps a conversation that ran on a tenant's own model from being sent to the agent's.
var errPreparedModel = errors.New("the model was not asked, since it is up to prepare, which a replay does not call")

// outages counts, for each model, the steps in a row that got no reply.
type outages struct {
	mu       sync.Mutex
	failures map[string]int
}

func (o *outages) isDown(m *step.Model) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.failures[m.RateLimitKey] >= mostFailuresInARow
}

func (o *outages) note(m *step.Model, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if err == nil {
		delete(o.failures, m.RateLimitKey)
		return
	}
	if o.failures == nil {
		o.failures = map[string]int{}
	}
	o.failures[m.RateLimitKey]++
}

// askAgain puts a recorded step to today's model, and compares the replies.
func (r *Replayer) askAgain(ctx context.Context, recorded *step.RecordedStep) finding {
	found := finding{at: recorded.Position}
	if recorded.Model() == nil {
		found.err = errPreparedModel
		return found
	}
	if r.outages.isDown(recorded.Model()) {
		found.err = errNotAsked
		return found
	}
	var reply agent.Response
	reply, found.usage, found.err = replyOf(ctx, recorded.Run())
	r.outages.note(recorded.Model(), found.err)
	if found.err != nil {
		return found
	}
	var trial *step.SnippetTrial
	found.difference, trial, found.err = recorded.Compare(reply, r.AnyArguments)
	if trial != nil {
		found.difference, found.err = runSnippets(ctx, trial)
	}
	return found
}

// replyOf makes a run's model calls until one gives the next reply. It returns what they all used, even with an error.
func replyOf(ctx context.Context, run *step.Run) (reply agent.Response, usage agent.Usage, err error) {
	for ctx.Err() == nil {
		run.Tick(time.Now())
		plan := run.Plan()
		if len(plan.Effects) == 0 && !plan.Keep {
			return reply, usage, errors.New("the model failed: " + run.Standing(0).Reason)
		}
		if len(plan.Effects) == 0 {
			pace.Sleep(ctx, time.Until(plan.WakeAt))
			continue
		}
		asked := plan.Effects[0].(*step.Generate)
		reply, err = generate(ctx, asked)
		if err != nil {
			reply.Usage = step.ClassOf(err).Usage
		}
		usage = usage.Add(asked.Model.Priced(reply.Usage))
		if err == nil && asked.Purpose == step.ForReply {
			return reply, usage, nil
		}
		run.Tick(time.Now())
		run.Finish(step.Result{Effect: asked, Response: reply, Err: err})
	}
	return reply, usage, ctx.Err()
}

func generate(ctx context.Context, asked *step.Generate) (reply agent.Response, err error) {
	ctx, cancel := context.WithTimeout(ctx, asked.Timeout)
	defer cancel()
	err = panics.Try(func() (err error) {
		reply, err = asked.Model.Generate(ctx, asked.Request)
		return err
	})
	return reply, err
}
