package providertest

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/legion-go/legion/agent"
)

func respond(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func (s Suite[O]) statuses(t *testing.T) {
	const plain = `{"error":{"message":"the provider's words"}}`
	for _, c := range []struct {
		status             int
		body, says         string
		retryable, tooLong bool
	}{
		{400, plain, "400 Bad Request: the provider's words", false, false},
		{404, "404 page not found", "is the base URL right?", false, false},
		{401, plain, "provider's words", false, false},
		{403, plain, "provider's words", false, false},
		{404, `{"error":"model 'm' not found"}`, ": model 'm' not found", false, false},
		{307, "", "redirects are not followed", false, false},
		{408, plain, "408", true, false},
		{409, plain, "409", true, false},
		{429, plain, "429", true, false},
		{500, "", "500", true, false},
		{502, "<html>upstream down</html>", "upstream down", true, false},
		{529, `{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`,
			"529: Overloaded", true, false},
		{429, `{"error":{"message":"Check your plan.","code":"insufficient_quota"}}`, "Check your plan.", false, false},
		{429, `{"error":{"message":"Limit.","details":{"error_code":"contract_spend_limit_reached"}}}`,
			"Limit.", false, false},
		{413, "", "413", false, true},
		{400, `{"error":{"message":"Reduce it.","code":"context_length_exceeded"}}`, "Reduce it.", false, true},
		{400, `{"error":{"message":"prompt is too long: 210000 tokens > 200000 maximum"}}`, "210000", false, true},
		{400, `{"error":{"message":"input length and max_tokens exceed context limit: 9 + 9 > 9"}}`,
			"9 + 9", false, true},
		{400, `{"object":"error","message":"This model's maximum context length is 4096 tokens.","code":400}`,
			": This model's", false, true},
		{400, `{"error":{"message":"The prompt is longer than the maximum model length of 4096."}}`,
			"4096", false, true},
		{500, `{"error":{"code":500,"message":"the request exceeds the available context size"}}`,
			"context size", false, true},
		{200, `{"error":{"message":"upstream failed"}}`, "upstream failed", true, false},
		{200, "<html>Sign in</html>", "not an event stream", false, false},
	} {
		url, received := Serve(t, respond(c.status, c.body, "Location", "/elsewhere"))
		err := Failure(t, s.Model("m", s.BaseURL(url)))
		wantContains(t, err, c.says)
		if err.Retryable != c.retryable || err.TooLong != c.tooLong || len(received) != 1 {
			t.Errorf("%d %s: Retryable %t, TooLong %t, after %d requests", c.status, c.body, err.Retryable, err.TooLong,
				len(received))
		}
	}
}

func (s Suite[O]) badImages(t *testing.T) {
	for _, c := range []struct {
		status int
		says   string
		want   bool
	}{
		{400, "Could not process image", true},
		{400, "Your credit balance is too low", false},
		{403, "No access to image models", false},
	} {
		url, _ := Serve(t, respond(c.status, `{"error":{"message":"`+c.says+`"}}`))
		if got := Failure(t, s.Model("m", s.BaseURL(url))).BadImage; got != c.want {
			t.Errorf("%d %s: BadImage is %t", c.status, c.says, got)
		}
	}
}

// refusals shows that an objection is classed alike as a status and inside a stream.
func (s Suite[O]) refusals(t *testing.T) {
	for _, c := range []struct {
		status int
		error  string
		want   agent.ModelError
	}{
		{400, `{"code":400,"message":"Expected last role User or Tool"}`, agent.ModelError{Refused: true}},
		{
			400,
			`{"code":400,"message":"Context size has been exceeded."}`,
			agent.ModelError{Refused: true, TooLong: true},
		},
		{
			400,
			`{"code":400,"message":"the model's context length is only 8000 tokens"}`,
			agent.ModelError{Refused: true, TooLong: true},
		},
		{400, `{"code":"content_filter","message":"No."}`, agent.ModelError{Filtered: true}},
		{429, `{"code":"insufficient_quota","message":"No."}`, agent.ModelError{OutOfQuota: true}},
		{
			404,
			`{"code":404,"message":"No endpoints found that support image input"}`,
			agent.ModelError{Refused: true, BadImage: true},
		},
		{
			404,
			`{"code":404,"message":"Item with id 'rs_1' not found.","param":"input"}`,
			agent.ModelError{Refused: true},
		},
		{500, `{"code":500,"message":"Conversation roles must alternate"}`, agent.ModelError{Refused: true}},
		{404, `{"code":404,"message":"No such model: image-2"}`, agent.ModelError{}},
	} {
		body := `{"type":"error","error":` + c.error + `}`
		for _, handler := range []http.HandlerFunc{respond(c.status, body), Stream(s.Start + s.Error(body))} {
			got := *Failure(t, s.against(t, handler))
			got.Err = nil
			if got != c.want {
				t.Errorf("%s: got %+v, want %+v", body, got, c.want)
			}
		}
	}
}

func (s Suite[O]) retryAfter(t *testing.T) {
	const day = 24 * time.Hour
	for _, c := range []struct {
		header      []string
		least, most time.Duration
	}{
		{[]string{"Retry-After", "2"}, 2 * time.Second, 2 * time.Second},
		{[]string{"Retry-After", "259200"}, 3 * day, 3 * day},
		{[]string{"Retry-After", "2", "retry-after-ms", "1500"}, 1500 * time.Millisecond, 1500 * time.Millisecond},
		{[]string{"Retry-After", time.Now().Add(day).UTC().Format(http.TimeFormat)}, day - time.Hour, day},
		{[]string{"Retry-After", time.Now().Add(-day).UTC().Format(http.TimeFormat)}, 0, 0},
		{[]string{"Retry-After", "1e30"}, 365 * day, 365 * day},
		{[]string{"Retry-After", "NaN"}, 0, 0},
	} {
		err := Failure(t, s.against(t, respond(http.StatusTooManyRequests, "", c.header...)))
		if !err.Retryable || err.RetryAfter < c.least || err.RetryAfter > c.most {
			t.Errorf("%v: got %+v", c.header, *err)
		}
	}
}

func (s Suite[O]) brokenStreams(t *testing.T) {
	begun := s.Start + s.Text("Half")
	for name, handler := range map[string]http.HandlerFunc{
		"error event": Stream(begun + s.Error(`{"type":"error","error":{"message":"Overloaded"}}`) + s.End),
		"early EOF":   Stream(begun),
		"no events":   Stream(""),
		"garbage":     Stream(begun + "event: content_block_delta\ndata: {\"cut\n\n" + s.End),
		"reset": func(w http.ResponseWriter, r *http.Request) {
			Stream(begun)(w, r)
			panic(http.ErrAbortHandler)
		},
		"hang-up": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		url, received := Serve(t, handler)
		if err := Failure(t, s.Model("m", s.BaseURL(url))); !err.Retryable || len(received) != 1 {
			t.Errorf("%s: got %+v after %d requests", name, *err, len(received))
		}
	}
	overflow := s.Error(`{"type":"error","error":{"message":"too big","type":"exceed_context_size_error"}}`)
	if err := Failure(t, s.against(t, Stream(overflow))); !err.TooLong || !strings.HasSuffix(err.Error(), ": too big") {
		t.Errorf("overflow in the stream: got %+v", *err)
	}
}

func hold(events string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if events != "" {
			Stream(events)(w, r)
		}
		<-r.Context().Done()
	}
}

func (s Suite[O]) stalls(t *testing.T) {
	for _, events := range []string{"", s.Start + s.Text("Half")} {
		err := Failure(t, s.against(t, hold(events), s.StallTimeout(50*time.Millisecond)))
		wantContains(t, err, "StallTimeout")
		if !err.Retryable || errors.Is(err, context.Canceled) {
			t.Errorf("got %+v", *err)
		}
	}
}

// cancel also shows that text is passed on before the reply ends.
func (s Suite[O]) cancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	req := Hello
	req.OnText = func(string) { cancel() }
	if _, err := s.against(t, hold(s.Start+s.Text("Half"))).Generate(ctx, req); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func (s Suite[O]) sizeLimit(t *testing.T) {
	filler := strings.Repeat("x", 1000)
	for _, piece := range []string{s.Text(filler), filler, "data: " + filler + "\n"} {
		endless := func(w http.ResponseWriter, r *http.Request) {
			Stream(s.Start)(w, r)
			for r.Context().Err() == nil {
				_, _ = io.WriteString(w, piece)
			}
		}
		err := Failure(t, s.against(t, endless, s.MaxReplyBytes(10_000)))
		wantContains(t, err, "MaxReplyBytes")
		if err.Retryable {
			t.Error("an oversized reply is retried")
		}
	}
}
