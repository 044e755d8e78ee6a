package anthropic_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/provider/providertest"
	"github.com/legion-go/legion/model/anthropic"
)

func TestAwkwardHistoryStaysValid(t *testing.T) {
	model, received := streaming(t, stop("end_turn"), anthropic.ThinkingBudget(2000))
	providertest.Generate(t, model, providertest.Awkward(`{"openai":{"message":{"reasoning_content":"Hm."}}}`))
	body := (<-received).Body
	ids := regexp.MustCompile(`"id":"([a-z0-9]{9})"`).FindAllStringSubmatch(string(body), -1)
	if len(ids) != 2 {
		t.Fatalf("sent %s", body)
	}
	// It asks for no thinking, since this run of calls began without any.
	providertest.EqualJSON(t, body, strings.NewReplacer("$1", ids[0][1], "$2", ids[1][1], "$MARK", `"cache_control":{"type":"ephemeral"}`).Replace(`{
		"model":"m","stream":true,"max_tokens":10192,
		"system":[{"type":"text","text":"Be brief.",$MARK}],
		"tools":[{"name":"a_b","input_schema":{"type":"object","properties":{}}},{"name":"shot","input_schema":{"type":"object","properties":{}}}],
		"tool_choice":{"type":"none"},
		"messages":[
		{"role":"user","content":[{"type":"text","text":"A summary."},{"type":"text","text":"One."},{"type":"text","text":"Two.",$MARK}]},
		{"role":"assistant","content":[
			{"type":"tool_use","id":"$1","name":"a_b","input":{}},
			{"type":"tool_use","id":"$2","name":"shot","input":{"z":1,"a":2}}]},
		{"role":"user","content":[
			{"type":"tool_result","tool_use_id":"$1","is_error":true,"content":[{"type":"text","text":"(no output)"}]},
			{"type":"tool_result","tool_use_id":"$2","content":[{"type":"image","source":{"type":"base64","media_type":"image/png","data":"iVBORw0KGgo="}}]},
			{"type":"text","text":"And this?"},
			{"type":"image","source":{"type":"url","url":"http://127.0.0.1/cat.png"},$MARK}]}]}`))
}

func TestAdaptiveThinkingAndCachedTools(t *testing.T) {
	model, received := streaming(t, stop("end_turn"), anthropic.AdaptiveThinking(), anthropic.Effort("low"))
	providertest.Generate(t, model, agent.Request{Messages: providertest.Hello.Messages, Tools: []agent.ToolSpec{{Name: "a"}}})
	r := <-received
	providertest.EqualJSON(t, r.Field("thinking"), `{"type":"adaptive"}`)
	providertest.EqualJSON(t, r.Field("output_config"), `{"effort":"low"}`)
	providertest.EqualJSON(t, r.Field("tools"), `[{"name":"a","input_schema":{"type":"object","properties":{}},"cache_control":{"type":"ephemeral"}}]`)
}

func TestThinkingOptionsAreChecked(t *testing.T) {
	for says, options := range map[string][]anthropic.Option{
		"at least 1024":       {anthropic.ThinkingBudget(100)},
		"less than MaxTokens": {anthropic.ThinkingBudget(2000), anthropic.MaxTokens(2000)},
		"not both":            {anthropic.ThinkingBudget(2000), anthropic.AdaptiveThinking()},
		"no Temperature":      {anthropic.AdaptiveThinking(), anthropic.Temperature(0)},
	} {
		model, _ := streaming(t, "", options...)
		if err := providertest.Validate(model); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}
