package anthropic_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/model/anthropic"
	"github.com/legion-go/legion/test/support/providertest"
)

func TestAwkwardHistoryStaysValid(t *testing.T) {
	model, received := streaming(t, stop("end_turn"), anthropic.ThinkingBudget(2000))
	providertest.Generate(t, model, providertest.Awkward(`{"openai":{"message":{"reasoning_content":"Hm."}}}`))
	body := (<-received).Body
	ids := regexp.MustCompile(`"id":"([a-z0-9]{9})"`).FindAllStringSubmatch(string(body), -1)
	if len(ids) != 2 {
		t.Fatalf("sent %s", body)
	}
	blanks := strings.NewReplacer("$1", ids[0][1], "$2", ids[1][1], "$MARK", `"cache_control":{"type":"ephemeral"}`)
	// It asks for no thinking, since this series of calls began without any.
	providertest.EqualJSON(t, body, blanks.Replace(`{
		"model":"m","stream":true,"max_tokens":10192,
		"system":[{"type":"text","text":"Be brief.",$MARK}],
		"tools":[{"name":"a_b","input_schema":{"type":"object","properties":{}}},
			{"name":"shot","input_schema":{"type":"object","properties":{}}}],
		"tool_choice":{"type":"none"},
		"messages":[
		{"role":"user","content":[{"type":"text","text":"A summary."},{"type":"text","text":"One."},
			{"type":"text","text":"Two.",$MARK}]},
		{"role":"assistant","content":[
			{"type":"tool_use","id":"$1","name":"a_b","input":{}},
			{"type":"tool_use","id":"$2","name":"shot","input":{"z":1,"a":2}}]},
		{"role":"user","content":[
			{"type":"tool_result","tool_use_id":"$1","is_error":true,"content":[{"type":"text","text":"(no output)"}]},
			{"type":"tool_result","tool_use_id":"$2","content":[
				{"type":"image","source":{"type":"base64","media_type":"image/png","data":"iVBORw0KGgo="}}]},
			{"type":"text","text":"And this?"},
			{"type":"image","source":{"type":"url","url":"http://127.0.0.1/cat.png"},$MARK}]}]}`))
}

func TestAdaptiveThinkingAndCachedTools(t *testing.T) {
	model, received := streaming(t, stop("end_turn"), anthropic.AdaptiveThinking(), anthropic.Effort("low"))
	providertest.Generate(t, model, agent.Request{
		Messages: providertest.Hello.Messages,
		Tools:    []agent.ToolSpec{{Name: "a"}},
	})
	r := <-received
	providertest.EqualJSON(t, r.Field("thinking"), `{"type":"adaptive"}`)
	providertest.EqualJSON(t, r.Field("output_config"), `{"effort":"low"}`)
	providertest.EqualJSON(t, r.Field("tools"),
		`[{"name":"a","input_schema":{"type":"object","properties":{}},"cache_control":{"type":"ephemeral"}}]`)
}

func named(name string, options ...anthropic.Option) agent.Model {
	return anthropic.Model(name, append(options, anthropic.APIKey("k"))...)
}

func TestWhatAModelRejectsIsSaidBeforeItsFirstTurn(t *testing.T) {
	budget, cold := anthropic.ThinkingBudget(2000), anthropic.Temperature(0)
	providertest.Mistakes(t, map[string][]agent.Model{
		"at least 1024":       {named("m", anthropic.ThinkingBudget(100))},
		"less than MaxTokens": {named("m", budget, anthropic.MaxTokens(2000))},
		"not both":            {named("m", budget, anthropic.AdaptiveThinking())},
		"no Temperature": {
			named("m", anthropic.AdaptiveThinking(), cold),
			named("claude-haiku-5-5", cold),
			named("claude-opus-4-7", cold),
		},
		"no ThinkingBudget": {
			named("claude-sonnet-5-5", budget),
			named("claude-sonnet-5", budget),
			named("global.anthropic.claude-opus-5-5-v1:0", budget),
		},
		"no AdaptiveThinking": {named("claude-haiku-4-5-20251001", anthropic.AdaptiveThinking())},
		"no Effort":           {named("claude-haiku-4-5", anthropic.Effort("low"))},
		"is not one of":       {named("claude-opus-5-5", anthropic.Effort("minimal"))},
		"": {
			named("claude-haiku-4-5", budget),
			named("claude-sonnet-4-6", cold),
			named("claude-sonnet-4-20250514", cold),
			named("claude-opus-5-5", anthropic.AdaptiveThinking(), anthropic.Effort("max")),
			named("glm-5", cold),
		},
	})
}

func TestTheDefaultLimitOfAReplySuitsTheModel(t *testing.T) {
	url, received := providertest.Serve(t, providertest.Stream(start+stop("end_turn")))
	for name, want := range map[string]string{
		"claude-sonnet-5-5": "64000",
		"claude-haiku-4-5":  "64000",
		"claude-opus-4-1":   "32000",
		"glm-5":             "8192",
	} {
		providertest.Generate(t, anthropic.Model(name, anthropic.BaseURL(url)), providertest.Hello)
		providertest.EqualJSON(t, (<-received).Field("max_tokens"), want)
	}
}

func TestAThinkingBlockWhoseContextChangedIsDroppedAndNotRefused(t *testing.T) {
	url, received := providertest.Serve(t, providertest.Stream(start+
		begin(0, thinking)+delta(0, "signature", "signature", "c2ln")+begin(1, toolUse("a"))+stop("tool_use")))
	for _, c := range []struct {
		name, provider, thinking, betas string
	}{
		{
			"claude-sonnet-5-5",
			"anthropic",
			`{"type":"adaptive","block_binding":{"prefix_mismatch_behavior":"drop_block"}}`,
			"mine,thinking-binding-controls-2026-08-01",
		},
		{"claude-sonnet-5", "anthropic", "", "mine"},
		{"claude-sonnet-5-5", "gateway", "", "mine"},
	} {
		model := anthropic.Model(c.name, anthropic.BaseURL(url), anthropic.Provider(c.provider),
			anthropic.Header("anthropic-beta", "mine"))
		reply := providertest.Generate(t, model, providertest.Hello)
		<-received
		providertest.Generate(t, model, providertest.After(reply))
		if r := <-received; string(r.Field("thinking")) != c.thinking || r.Header.Get("Anthropic-Beta") != c.betas {
			t.Errorf("%s of %s: sent %s with %v", c.name, c.provider, r.Field("thinking"), r.Header)
		}
	}
}

func TestFilesAreDocuments(t *testing.T) {
	model, received := streaming(t, stop("end_turn"), anthropic.NoPromptCache())
	providertest.Generate(t, model, providertest.WithFiles())
	const pdf = `{"type":"document","title":"a.pdf",
		"source":{"type":"base64","media_type":"application/pdf","data":"JVBERg=="}}`
	providertest.EqualJSON(t, (<-received).Field("messages"), `[
		{"role":"user","content":[{"type":"text","text":"Read."},`+pdf+`]},
		{"role":"assistant","content":[{"type":"tool_use","id":"1","name":"get","input":{}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"1","content":[
			{"type":"text","text":"Here.`+providertest.ZipNote+`"},
			{"type":"document","title":"b.csv","source":{"type":"text","media_type":"text/plain","data":"x,y"}},`+pdf+
		`]}]}]`)
}

func TestACredentialThatTheSDKAddedIsKeptOutOfErrors(t *testing.T) {
	t.Setenv("ANTHROPIC_API_KEY", "from-env")
	url, received := providertest.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "the signature should have covered "+r.Header.Get("X-Amz-Security-Token"), http.StatusForbidden)
	})
	model := anthropic.Model("m", anthropic.Header("X-Team", "blue"),
		anthropic.RequestOptions(option.WithBaseURL(url), option.WithHeader("X-Amz-Security-Token", "SECRET")))
	if err := providertest.Failure(t, model); err.Retryable || !strings.HasSuffix(err.Error(), "covered [redacted]") {
		t.Errorf("got %+v", *err)
	}
	if header := (<-received).Header; header.Get("X-Api-Key") != "" || header.Get("X-Team") != "blue" {
		t.Errorf("sent %v", header)
	}
	providertest.Mistakes(t, map[string][]agent.Model{
		"remove BaseURL and APIKey": {named("m", anthropic.RequestOptions())},
	})
}
