package legion

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
)

// Job is a message for a new conversation of an agent, as part of
// [Runtime.Parallel] or [Runtime.Pipeline].
type Job struct {
	Agent   string
	Message string
	// Options are those of the message. The job has a [Key] of its own.
	Options []MessageOption
}

// Parallel runs the jobs at once, and returns their replies in order when each
// has ended or is waiting. Its error joins theirs.
//
// Job n, from 1, runs in the conversation id:n. Called again with the same id
// and jobs, after a restart too, it repeats nothing: it returns the replies that
// there are and carries on the rest.
func (rt *Runtime) Parallel(ctx context.Context, id string, jobs ...Job) ([]Reply, error) {
	if err := rt.checkJobs(id, jobs); err != nil {
		return nil, err
	}
	replies := make([]Reply, len(jobs))
	errs := make([]error, len(jobs))
	var wg sync.WaitGroup
	for i, job := range jobs {
		wg.Go(func() { replies[i], errs[i] = rt.runJob(ctx, id, i, job) })
	}
	wg.Wait()
	return replies, errors.Join(errs...)
}

// Pipeline runs the jobs one after another, and returns the last reply. Each job
// after the first is sent its Message, if any, followed by the reply before.
// It stops early at a job that fails, is waiting or has its reply cut off, and
// returns that one's reply.
//
// As with [Runtime.Parallel], calling it again carries it on.
func (rt *Runtime) Pipeline(ctx context.Context, id string, jobs ...Job) (Reply, error) {
	if err := rt.checkJobs(id, jobs); err != nil {
		return Reply{}, err
	}
	var reply Reply
	for i, job := range jobs {
		if job.Message != "" && reply.Text != "" {
			job.Message += "\n\n"
		}
		job.Message += reply.Text
		var err error
		reply, err = rt.runJob(ctx, id, i, job)
		if err != nil || reply.Status != Idle {
			return reply, err
		}
		if reply.Truncated && i < len(jobs)-1 {
			return reply, refuse(ErrFailed,
				"job %d: its reply was cut off at the model's output limit, and is not passed on", i+1)
		}
	}
	return reply, nil
}

func jobID(id string, i int) string { return fmt.Sprintf("%s:%d", id, i+1) }

// checkJobs finds the mistakes that can be found before any job starts.
func (rt *Runtime) checkJobs(id string, jobs []Job) error {
	if len(jobs) == 0 {
		return refuse(ErrInvalid, "there are no jobs")
	}
	for i, job := range jobs {
		if rt.settings.catalog.Lookup(job.Agent) == nil {
			return fmt.Errorf("job %d: %w", i+1, rt.errUndefined(job.Agent))
		}
	}
	limit := rt.settings.Limits.IDLength
	longestID := jobID(id, len(jobs)-1)
	return cmp.Or(checkID(id, limit), checkID(longestID, limit))
}

// runJob sends the job's message under a fixed key, so that running the job again finds its first reply.
func (rt *Runtime) runJob(ctx context.Context, id string, i int, job Job) (Reply, error) {
	options := append(slices.Clip(job.Options), Key("job"))
	reply, err := rt.Agent(job.Agent, jobID(id, i)).Call(ctx, job.Message, options...)
	if errors.Is(err, ErrKeyReused) {
		err = refuse(ErrKeyReused, "id %s was used before, with another message for this job: use a new id", id)
	}
	if err != nil {
		err = fmt.Errorf("job %d: %w", i+1, err)
	}
	return reply, err
}
