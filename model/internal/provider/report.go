package provider

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"
)

// report is what the body of an error says, in whichever shape the provider wrote it.
type report struct {
	// message is the provider's explanation, or "" if the body is JSON without one.
	message string
	// codes name the cause, in lower case, as in "content_filter".
	codes []string
	// kinds name only the family of the cause, in lower case, as in "invalid_request_error".
	kinds []string
	// param is the field of the request that is at fault.
	param string
	// status is an HTTP status that the body gives as a number, or zero.
	status     int
	retryAfter time.Duration
}

// wireError has the members of every provider's error. Those whose type differs
// from one provider to the next are raw.
type wireError struct {
	Error, InnerError            json.RawMessage
	Message, Detail, Param, Type string
	Code, Status, Details        json.RawMessage
	StatusCode                   json.RawMessage `json:"status_code"`
	// Metadata.Raw is the body that a gateway got from the provider behind it.
	Metadata struct{ Raw string }
}

// wireDetail is Anthropic's details, or one element of Google's.
type wireDetail struct {
	ErrorCode          string `json:"error_code"`
	Reason, RetryDelay string
	Violations         []struct{ QuotaID string }
}

func readReport(body []byte) report {
	var r report
	r.read(body, 0)
	return r
}

// maxNesting bounds the work on errors inside errors.
const maxNesting = 4

// read adds what an error says, the innermost first, since that is the most exact.
func (r *report) read(data []byte, depth int) {
	if len(data) == 0 || depth > maxNesting {
		return
	}
	if !json.Valid(data) {
		r.addMessage(string(data))
		return
	}
	r.addMessage(stringIn(data))
	for _, e := range oneOrMany[wireError](data) {
		r.read(e.Error, depth+1)
		r.read(e.InnerError, depth+1)
		r.read([]byte(e.Metadata.Raw), depth+1)
		r.addMessage(cmp.Or(e.Message, e.Detail))
		r.param = cmp.Or(r.param, e.Param)
		r.status = cmp.Or(r.status, statusIn(e.Code), statusIn(e.Status), statusIn(e.StatusCode))
		r.codes = appendNames(r.codes, stringIn(e.Code))
		r.kinds = appendNames(r.kinds, e.Type, stringIn(e.Status))
		for _, detail := range oneOrMany[wireDetail](e.Details) {
			r.addDetail(detail)
		}
	}
}

func (r *report) addMessage(outer string) {
	outer = strings.TrimSpace(outer)
	if outer != "" && r.message != "" && outer != r.message {
		r.message = outer + ": " + r.message
	}
	r.message = cmp.Or(r.message, outer)
}

func (r *report) addDetail(detail wireDetail) {
	r.codes = appendNames(r.codes, detail.ErrorCode, detail.Reason)
	for _, violation := range detail.Violations {
		r.codes = appendNames(r.codes, violation.QuotaID)
	}
	if delay, err := time.ParseDuration(detail.RetryDelay); err == nil {
		r.retryAfter = max(delay, 0)
	}
}

// names returns the codes and then the kinds.
func (r report) names() []string { return slices.Concat(r.codes, r.kinds) }

func appendNames(list []string, names ...string) []string {
	for _, name := range names {
		if name != "" {
			list = append(list, strings.ToLower(name))
		}
	}
	return list
}

// oneOrMany decodes an object or a list of them. A member of another type stays empty.
func oneOrMany[T any](data []byte) []T {
	var many []T
	_ = json.Unmarshal(data, &many)
	if len(many) > 0 {
		return many
	}
	var one T
	_ = json.Unmarshal(data, &one)
	return []T{one}
}

// stringIn returns the value of a JSON string, and "" for any other JSON.
func stringIn(data []byte) string {
	var text string
	_ = json.Unmarshal(data, &text)
	return text
}

// statusIn returns the status in 400 or "400", and zero for what is no error status.
func statusIn(data []byte) int {
	status, _ := strconv.Atoi(strings.Trim(string(data), `"`))
	if status < 400 || status > 599 {
		return 0
	}
	return status
}
