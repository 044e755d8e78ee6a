package provider

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/legion-go/legion/agent"
)

// class names the flags that are set, as in "refused long". A final error has none.
func class(err error) string {
	e, _ := errors.AsType[*agent.ModelError](err)
	var names []string
	for _, flag := range []struct {
		name string
		set  bool
	}{
		{"retry", e.Retryable}, {"quota", e.OutOfQuota}, {"filtered", e.Filtered},
		{"refused", e.Refused}, {"long", e.TooLong}, {"media", e.BadImage},
	} {
		if flag.set {
			names = append(names, flag.name)
		}
	}
	return strings.Join(names, " ")
}

func coded(code, message string) string {
	return fmt.Sprintf(`{"error":{"code":%q,"message":%q}}`, code, message)
}

func worded(message string) string { return coded("", message) }

func googleQuota(id string) string {
	return `{"error":{"code":429,"status":"RESOURCE_EXHAUSTED",
		"message":"You exceeded your current quota, please check your plan and billing details.",
		"details":[{"violations":[{"quotaId":"` + id + `"}]},{"retryDelay":"7s"}]}}`
}

func failed(status int, body string) error {
	return statusError(&http.Response{StatusCode: status}, []byte(body))
}

func TestClassOfAResponse(t *testing.T) {
	const tooLarge = "Request too large for m on tokens per min (TPM): "
	for _, c := range []struct {
		status     int
		body, want string
	}{
		{400, "", "refused"},
		{413, "<html>", "refused long"},
		{415, worded("No."), "refused"},
		{422, `{"detail":[{"msg":"No.","input":"the prompt is too long"}]}`, "refused"},
		{401, worded("No."), ""},

		{400, worded("Context size has been exceeded."), "refused long"},
		{500, worded("Context size has been exceeded."), "refused long"},
		{400, worded("However, the model's context length is only 8000 tokens"), "refused long"},
		{400, coded("invalid_request_error", "The maximum context length is 9"), "refused long"},
		{400, `[{"error":{"message":"The input exceeds the maximum number of tokens"}}]`, "refused long"},
		{400, `{"error":{"message":"Upstream failed",
			"metadata":{"raw":"{\"message\":\"prompt is too long\"}"}}}`, "refused long"},

		{400, coded("invalid_image_format", "No."), "refused media"},
		{400, `{"error":{"code":"invalid_value","param":"input[0].content[1].file_data"}}`, "refused media"},
		{400, worded("The PDF specified was not valid."), "refused media"},

		{400, coded("content_filter", "No."), "filtered"},
		{400, coded("image_content_policy_violation", "No."), "filtered"},
		{400, coded("invalid_prompt", "Invalid prompt: your prompt was flagged."), "filtered"},
		{400, `{"error":{"innererror":{"code":"ResponsibleAIPolicyViolation"}}}`, "filtered"},
		{400, worded("It triggers Azure OpenAI's content management policy. It's final."), "filtered"},
		{500, coded("content_filter_error", "The filter is down."), "retry"},

		{400, worded("Your credit balance is too low to access the API."), "quota"},
		{402, worded("Insufficient Balance"), "quota"},
		{429, coded("project_spend_limit_exceeded", "No."), "quota"},
		{429, `{"error":{"type":"insufficient_quota","code":null}}`, "quota"},
		{429, googleQuota("GenerateRequestsPerDayPerProjectPerModel"), "quota"},

		// Waiting lifts a limit by the minute, unless the request alone is over it.
		{429, googleQuota("GenerateRequestsPerMinutePerProjectPerModel"), "retry"},
		{429, coded("insufficient_quota", "Too many tokens per minute."), "retry"},
		{429, worded("Your input exceeds the maximum number of tokens per minute."), "retry"},
		{429, coded("rate_limit_exceeded", "(TPM): Limit 30, Used 29, Requested 5."), "retry"},
		{429, coded("rate_limit_exceeded", tooLarge+"Limit 30, Requested 20."), "retry"},
		{429, coded("rate_limit_exceeded", tooLarge+"Limit 30, Requested 40."), "refused long"},

		// These only repeat what the user wrote.
		{400, coded("invalid_value", "Bad: content management policy, prompt is too long"), "refused"},
		{400, coded("unknown_parameter", "Unknown: insufficient_quota image"), "refused"},
		{400, worded("Unexpected text 'my credit balance is too low'"), "refused"},
		{400, worded(`Unexpected text "our content filtering policy"`), "refused"},
		{400, `{"error":{"message":"No.","failed_generation":"content_filter"}}`, "refused"},
	} {
		if got := class(failed(c.status, c.body)); got != c.want {
			t.Errorf("%d %s: got %q, want %q", c.status, c.body, got, c.want)
		}
	}
}

func TestErrorInAStreamIsClassedAsItsStatus(t *testing.T) {
	for status := 400; status < 600; status++ {
		want := class(failed(status, worded("No.")))
		for _, shape := range []string{
			`{"error":{"code":%d,"message":"No."}}`,
			`{"error":{"code":"%d","message":"No."}}`,
			`{"error":{"code":"other","status_code":%d}}`,
			`{"object":"error","type":"BadRequestError","code":%d}`,
		} {
			event := fmt.Sprintf(shape, status)
			if got := class(EventError([]byte(event))); got != want {
				t.Errorf("%s: got %q, want %q", event, got, want)
			}
		}
	}
	for event, want := range map[string]string{
		`{"type":"error","error":{"type":"invalid_request_error"}}`:               "refused",
		`{"type":"error","error":{"type":"authentication_error"}}`:                "",
		`{"type":"error","error":{"type":"overloaded_error"}}`:                    "retry",
		`{"error":{"type":"invalid_request_error","code":"rate_limit_exceeded"}}`: "retry",
		`{"error":{"type":"invalid_request_error","code":"model_not_found"}}`:     "",
		`{"error":{"status":"INVALID_ARGUMENT"}}`:                                 "refused",
		`{"type":"error","code":"context_length_exceeded"}`:                       "refused long",
		`{"code":"failed_to_download_image"}`:                                     "refused media",
		`{"code":"bio_policy"}`:                                                   "filtered",
		`{"error":{"code":1305}}`:                                                 "retry",
		`{"error":"It broke."}`:                                                   "retry",
	} {
		if got := class(EventError([]byte(event))); got != want {
			t.Errorf("%s: got %q, want %q", event, got, want)
		}
	}
}

func TestWaitThatTheBodyAsksFor(t *testing.T) {
	e, _ := errors.AsType[*agent.ModelError](failed(429, googleQuota("RequestsPerMinute")))
	if e.RetryAfter != 7*time.Second {
		t.Errorf("got %v", e.RetryAfter)
	}
}
