package schedule

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/legion-go/legion/internal/duration"
)

// scheduleJSON is a [Schedule] as JSON has it.
type scheduleJSON struct {
	Name     string            `json:"name"`
	Cron     string            `json:"cron,omitempty"`
	Every    string            `json:"every,omitempty"`
	At       string            `json:"at,omitempty"`
	TimeZone string            `json:"time_zone,omitempty"`
	Agent    string            `json:"agent"`
	Message  messageJSON       `json:"message"`
	AgentID  string            `json:"agent_id,omitempty"`
	Tenant   string            `json:"tenant,omitempty"`
	User     string            `json:"user,omitempty"`
	Labels   map[string]string `json:"labels,omitempty"`
	Missed   Missed            `json:"missed,omitempty"`
	Overlap  Overlap           `json:"overlap,omitempty"`
}

// messageJSON is written as a string. Any other value is read as its JSON text, which is what a workflow takes.
type messageJSON string

func (m *messageJSON) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || string(data) == "null" {
		return json.Unmarshal(data, (*string)(m))
	}
	var compact bytes.Buffer
	err := json.Compact(&compact, data)
	*m = messageJSON(compact.String())
	return err
}

// MarshalJSON writes every as in "10m", and at in RFC 3339.
func (s Schedule) MarshalJSON() ([]byte, error) { return json.Marshal(s.toJSON()) }

// UnmarshalJSON refuses a key that it does not know, since a misspelt time_zone would fire at the wrong hour.
// A message that is not a string, such as a workflow's input, is taken as its JSON text.
func (s *Schedule) UnmarshalJSON(data []byte) error {
	var j scheduleJSON
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&j); err != nil {
		return err
	}
	return s.fromJSON(j)
}

func (s Schedule) toJSON() scheduleJSON {
	j := scheduleJSON{
		Name:     s.Name,
		Cron:     s.Cron,
		TimeZone: s.TimeZone,
		Agent:    s.Agent,
		Message:  messageJSON(s.Message),
		AgentID:  s.AgentID,
		Tenant:   s.Tenant,
		User:     s.User,
		Labels:   s.Labels,
		Missed:   s.Missed,
		Overlap:  s.Overlap,
	}
	if s.Every != 0 {
		j.Every = duration.Format(s.Every)
	}
	if !s.At.IsZero() {
		j.At = s.At.Format(time.RFC3339Nano)
	}
	return j
}

func (s *Schedule) fromJSON(j scheduleJSON) (err error) {
	*s = Schedule{
		Name:     j.Name,
		Cron:     j.Cron,
		TimeZone: j.TimeZone,
		Agent:    j.Agent,
		Message:  string(j.Message),
		AgentID:  j.AgentID,
		Tenant:   j.Tenant,
		User:     j.User,
		Labels:   j.Labels,
		Missed:   j.Missed,
		Overlap:  j.Overlap,
	}
	if j.Every != "" {
		if s.Every, err = duration.Parse(j.Every); err != nil {
			return inField("every", fmt.Errorf("%.40q is not a duration: write it as in 30s, 1h30m or 3d", j.Every))
		}
	}
	if j.At != "" {
		if s.At, err = ParseTime(j.At); err != nil {
			return inField("at", fmt.Errorf("%.40q %w", j.At, err))
		}
	}
	return nil
}

// timeLayouts are RFC 3339, and the forms of it that people type or that date +%z prints.
var timeLayouts = []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04Z07:00"}

// ParseTime reads a value for [Schedule.At], in RFC 3339. A space may stand for the T, and the
// seconds may be left out, but not the offset. Its error completes a sentence about the text.
func ParseTime(text string) (time.Time, error) {
	text = strings.Replace(strings.ToUpper(strings.TrimSpace(text)), " ", "T", 1)
	for _, layout := range timeLayouts {
		if at, err := time.Parse(layout, text); err == nil {
			return at, nil
		}
	}
	return time.Time{}, errors.New("is not a time with an offset: " +
		"write it as in 2027-03-01T09:00:00Z or 2027-03-01T09:00:00+01:00")
}

// statusJSON is a [Status] as JSON has it.
type statusJSON struct {
	scheduleJSON
	Progress
}

// MarshalJSON writes one object, with the keys of the schedule and of its progress.
func (s Status) MarshalJSON() ([]byte, error) {
	return json.Marshal(statusJSON{scheduleJSON: s.toJSON(), Progress: s.Progress})
}

// UnmarshalJSON reads what [Status.MarshalJSON] writes.
func (s *Status) UnmarshalJSON(data []byte) error {
	var j statusJSON
	if err := json.Unmarshal(data, &j); err != nil {
		return err
	}
	s.Progress = j.Progress
	return s.fromJSON(j.scheduleJSON)
}
