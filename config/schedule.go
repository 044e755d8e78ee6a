package config

import (
	"errors"
	"os"
	"slices"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	doc "github.com/legion-go/legion/config/internal/document"
	"github.com/legion-go/legion/schedule"
)

type scheduleKeys struct {
	doc.At
	Cron     doc.Text                        `key:"cron" alias:"schedule"`
	Every    doc.Duration                    `key:"every" alias:"interval"`
	Once     doc.Scalar[time.Time, timeKind] `key:"at"`
	TimeZone doc.Text                        `key:"time_zone" alias:"tz"`
	Agent    doc.Text                        `key:"agent,required" alias:"workflow"`
	Message  doc.Any                         `key:"message,required" alias:"input,prompt"`
	AgentID  doc.Text                        `key:"agent_id"`
	Tenant   doc.Text                        `key:"tenant"`
	User     doc.Text                        `key:"user"`
	Labels   doc.Map[doc.Text]               `key:"labels"`
	Missed   doc.Text                        `key:"missed" choices:"latest,skip,all"`
	Overlap  doc.Text                        `key:"overlap" choices:"skip,queue"`
}

func (scheduleKeys) Descriptions() map[string]string {
	return map[string]string{
		"cron":      `Minute, hour, day of the month, month and day of the week, as in "0 9 * * MON-FRI".`,
		"every":     "An interval in place of cron, in whole seconds.",
		"at":        "A single time in place of cron, as in 2027-03-01T09:00:00+01:00.",
		"time_zone": "The zone whose clocks cron reads, as in Europe/Berlin. Default UTC.",
		"agent":     "The agent or the workflow that each tick goes to.",
		"message":   "The text for an agent, or the input of a workflow.",
		"agent_id":  "The conversation that gets every tick. Default: a new one each time.",
		"tenant":    "The tenant that the ticks are sent for.",
		"user":      "The user that the ticks are sent for.",
		"labels":    "Names and values for the conversations that the ticks start.",
		"missed":    "Which of the ticks that no process fired in time still fire. Default latest.",
		"overlap":   "What becomes of a tick that comes before the last one has ended. Default skip.",
	}
}

// timeKind is a time in RFC 3339.
type timeKind struct{}

func (timeKind) Parse(text string) (time.Time, error) { return schedule.ParseTime(text) }
func (timeKind) Schema() *jsonschema.Schema           { return &jsonschema.Schema{Types: []string{"string"}} }

// Schedules returns the file's schedules, without building their agents. With
// [File.Base] and [legion.Config.OnDemand], that is enough to list and pause them.
func (f *File) Schedules() ([]schedule.Schedule, error) {
	b := f.newBuilder(os.LookupEnv)
	b.indexParts()
	return result(b, b.schedules(nil))
}

// schedules returns those that go to one of the named agents, or all of them if none is named.
func (b *builder) schedules(agents []string) (list []schedule.Schedule) {
	for _, name := range b.keys.Schedules.Names {
		k := b.keys.Schedules.ByName[name]
		target, _ := k.Agent.Lookup(&doc.Reader{Lookup: b.Lookup})
		if len(agents) == 0 || slices.Contains(agents, target) {
			list = append(list, b.schedule(name, k))
		}
	}
	return list
}

func (b *builder) schedule(name string, k *scheduleKeys) schedule.Schedule {
	r := b.Reader
	s := schedule.Schedule{
		Name:     name,
		Cron:     k.Cron.Get(r),
		Every:    k.Every.Get(r),
		At:       k.Once.Get(r),
		TimeZone: k.TimeZone.Get(r),
		AgentID:  k.AgentID.Get(r),
		Tenant:   b.identityName(k.Tenant),
		User:     b.identityName(k.User),
		Missed:   schedule.Missed(k.Missed.Get(r)),
		Overlap:  schedule.Overlap(k.Overlap.Get(r)),
	}
	if k.Labels.Given() {
		s.Labels = doc.StringMap(r, k.Labels)
	}
	b.exactlyOne(k.At, "cron, every and at", k.Cron.At, k.Every.At, k.Once.At)
	s.Agent = b.target(k.Agent)
	known := r.Watch()
	s.Message = b.scheduledMessage(k.Message, s.Agent)
	hasMessage := known() && k.Message.Given()

	// A value that is unknown here is empty in s, and must not be reported as missing.
	for _, mistake := range fieldErrors(s.Validate()) {
		isReported := mistake.Field == "" || mistake.Field == "agent"
		if !isReported && (mistake.Field != "message" || hasMessage) {
			b.check(k.placeOf(mistake.Field), mistake.Err)
		}
	}
	return s
}

// identityName returns a tenant or a user. One that is written but empty would send the ticks for someone else.
func (b *builder) identityName(name doc.Text) string {
	value, known := name.Lookup(b.Reader)
	if known && value == "" {
		b.Fail(name.At, "it is empty: give a name, or remove the key")
	}
	return value
}

// target returns the name that ref holds, and notes a mistake unless it is an agent's or a workflow's.
func (b *builder) target(ref doc.Text) string {
	name, known := ref.Lookup(b.Reader)
	if known && !b.agents.has(name) && !b.isWorkflow(name) && !b.agents.written.Broken {
		b.Unknown(ref, "agent or workflow", name, b.rootNames)
	}
	return name
}

// scheduledMessage returns a scalar as it is written, which a workflow reads by its own type, and the rest as JSON.
func (b *builder) scheduledMessage(k doc.Any, target string) string {
	if k.IsScalar() {
		return k.Text.Get(b.Reader)
	}
	if b.agents.has(target) {
		b.refuse("an agent takes text: put it in quotes, or write it as a | block", k.At)
	}
	return string(k.Get(b.Reader))
}

// placeOf returns where the key of a [schedule.FieldError] is written, or else where the schedule is.
func (k *scheduleKeys) placeOf(field string) doc.At {
	places := map[string]doc.At{
		"cron": k.Cron.At, "every": k.Every.At, "at": k.Once.At, "time_zone": k.TimeZone.At,
		"agent": k.Agent.At, "message": k.Message.At, "agent_id": k.AgentID.At,
		"tenant": k.Tenant.At, "user": k.User.At, "labels": k.Labels.At,
	}
	if at := places[field]; at.Given() {
		return at
	}
	return k.At
}

// noteScheduleMistakes notes each mistake that the runtime has found in a schedule at its key.
func (b *builder) noteScheduleMistakes(k *scheduleKeys, err error) {
	// One that has a mistake already was built around that, so the runtime would only report the gap.
	if b.HasFailedWithin(k.At) {
		return
	}
	for _, mistake := range fieldErrors(err) {
		b.check(k.placeOf(mistake.Field), mistake.Err)
	}
}

// fieldErrors takes a joined error apart.
func fieldErrors(err error) (all []*schedule.FieldError) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, each := range joined.Unwrap() {
			all = append(all, fieldErrors(each)...)
		}
		return all
	}
	if mistake, ok := errors.AsType[*schedule.FieldError](err); ok {
		return append(all, mistake)
	}
	if err != nil {
		return append(all, &schedule.FieldError{Err: err})
	}
	return nil
}
