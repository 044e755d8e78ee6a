package fakeopenai_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/legion-go/legion/test/support/fakeopenai"
)

func post(
	t *testing.T, reply fakeopenai.Reply, messages string,
) (status int, header http.Header, body string, got fakeopenai.Request) {
	server := fakeopenai.Start(func(fakeopenai.Request) fakeopenai.Reply { return reply })
	defer server.Close()
	resp, err := http.Post(server.URL+"/chat/completions", "application/json", strings.NewReader(
		`{"model":"m","stream":true,"tools":[{"type":"function","function":{"name":"a"}}],"messages":[`+messages+`]}`))
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	data, _ := io.ReadAll(resp.Body)
	return resp.StatusCode, resp.Header, string(data), server.Requests()[0]
}

const (
	user   = `{"role":"user","content":"Hi."}`
	call   = `{"role":"assistant","tool_calls":[{"id":"1","function":{"name":"a","arguments":"{}"}}]}`
	result = `{"role":"tool","tool_call_id":"1","content":"ok"}`
)

func TestEveryCallNeedsItsResult(t *testing.T) {
	for messages, want := range map[string]int{
		user + "," + call + "," + result:   200,
		user + "," + call:                  400,
		call + "," + user + "," + result:   400,
		user + "," + result:                400,
		call + "," + result + "," + result: 400,
	} {
		status, _, _, got := post(t, fakeopenai.Reply{}, messages)
		if status != want || (got.Rejection == "") != (want == 200) || got.Tools[0].Name != "a" {
			t.Errorf("%s: got %d and recorded %+v", messages, status, got)
		}
	}
}

func TestFaults(t *testing.T) {
	status, header, body, _ := post(t, fakeopenai.Reply{
		Status: 429,
		Text:   "Slow down.",
		Header: http.Header{"Retry-After": {"3"}},
	}, user)
	if status != 429 || header.Get("Retry-After") != "3" || !strings.Contains(body, `"message":"Slow down."`) {
		t.Errorf("got %d %v %s", status, header, body)
	}
	_, _, body, _ = post(t, fakeopenai.Reply{Text: "Half", Cut: true}, user)
	if !strings.Contains(body, "Half") || strings.Contains(body, "stop") {
		t.Errorf("got %s", body)
	}
}
