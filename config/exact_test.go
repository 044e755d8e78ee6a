package config_test

import (
	"encoding/json"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/legion-go/legion/config"
)

const oneTool = local + "agents: {a: {model: 'local:m', tools: [t]}}\ntools:\n  t:\n    command: [go]\n"

func TestAnApprovalRuleComparesEveryDigit(t *testing.T) {
	for bounds, c := range map[string]struct{ free, asked []string }{
		"above: 9007199254740992": {
			free:  []string{"9007199254740992", "9.007199254740992e15", "-1e999999999"},
			asked: []string{"9007199254740993", "1e999999999", "1e99999999999999999999"},
		},
		"above: 1234567890123456789, below: +.1": {
			free:  []string{"1234567890123456789", "0.1", "0.10"},
			asked: []string{"1234567890123456790", "0.09999999999999999999"},
		},
		"above: 100, below: 0": {
			free:  []string{"100.0", "-0", "1e-999999999"},
			asked: []string{"100." + strings.Repeat("0", 1<<20) + "1", "-1e-999999999"},
		},
	} {
		needs := build(t, oneTool+"    approval: {argument: n, "+bounds+"}").Agents[0].Tools[0].Approval
		for i, n := range append(c.free, c.asked...) {
			if got := needs(json.RawMessage(`{"n":` + n + `}`)); got != (i >= len(c.free)) {
				t.Errorf("with %s, the need of approval for %.30s is %v", bounds, n, got)
			}
		}
	}
}

func TestANumberInYAMLKeepsEveryDigit(t *testing.T) {
	const numbers = "[1234567890123456789, +1234567890123456789, 1_234_567_890_123_456_789, " +
		"1234567890123456789., -.1234567890123456789, +1.e400]"
	const want = "[1234567890123456789,1234567890123456789,1234567890123456789," +
		"1234567890123456789,-0.1234567890123456789,1e400]"
	tool := build(t, oneTool+"    parameters: {properties: {n: {enum: "+numbers+"}}}").Agents[0].Tools[0]
	if !strings.Contains(string(tool.Parameters), want) {
		t.Errorf("got %s, want %s", tool.Parameters, want)
	}
}

const oneAgent = local + "agents:\n  a:\n    model: local:m\n"

func TestTextThatACommentMayHaveCutIsRefused(t *testing.T) {
	const cut = ": a # begins a comment"
	for source, line := range map[string]string{
		oneAgent + "    instructions: Post refunds to #billing and never to hunter2":                     "5",
		oneAgent + "    instructions: Be brief.  #billing gets the refunds":                              "5",
		oneAgent + "    instructions: Ask for the order # before a refund":                               "5",
		oneAgent + "    instructions: #billing gets the refunds":                                         "5",
		oneAgent + "    instructions: Post refunds\n      to café #billing":                              "6",
		oneAgent + "    instructions: Post refunds to\n      #billing and never elsewhere":               "6",
		oneAgent + "    description: We are #1":                                                          "5",
		oneAgent + "    output_schema:\n      properties:\n        a:\n          description: Like #fff": "8",
		"x-text: &text Post to #billing\n" + oneAgent + "    instructions: *text":                        "1",
		oneTool + "    description: Posts\n    args:\n      - Post to #billing":                          "8",

		oneAgent + "    instructions: Use Markdown. ## Rules: never refund":                           "5",
		oneAgent + "    instructions: Use Markdown.  ## Rules: never refund":                          "5",
		oneAgent + "    instructions: Use Markdown.\n      ## Rules":                                  "6",
		oneAgent + "    instructions: Quote the order no. # and never refund twice":                   "5",
		oneAgent + "    instructions: Greet ${USER:-them} # and never refund twice":                   "5",
		oneAgent + "    instructions: # Role: you are a clerk":                                        "5",
		oneAgent + "    instructions: # Role\n      You are a clerk":                                  "5",
		oneAgent + "    instructions:\n      #billing is your channel\n      and nothing else.":       "6",
		oneAgent + "    instructions:\n      # for now\n      #billing is your channel":               "7",
		oneTool + "    env:\n      CHANNEL: #billing":                                                 "7",
		oneTool + "    env:\n      CHANNEL:\n        #billing":                                        "8",
		oneTool + "    parameters:\n      default: #general\n      type: object":                      "7",
		oneTool + "    parameters:\n      $ref: #/$defs/a\n      type: object":                        "7",
		oneTool + "    parameters:\n      enum:\n        - a\n        - #general\n      type: object": "9",
	} {
		windows := "\ufeff" + strings.ReplaceAll(source, "\n", "\r\n")
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(source)
		must(t, err)
		for _, saved := range []string{source, windows, wide} {
			_, err := config.Load(write(t, saved), config.Options{})
			wantMistakes(t, err, line+cut)
		}
	}
}

func TestAnOrdinaryCommentIsAllowed(t *testing.T) {
	for lines, want := range map[string]string{
		"instructions: Be brief  # for now":                   "Be brief",
		"instructions: Be brief. # for now":                   "Be brief.",
		"instructions: Be brief.  # for now":                  "Be brief.",
		"instructions: Be brief\n    #description: off":       "Be brief",
		"instructions: Be brief\n      # for now":             "Be brief",
		"instructions:  # for now\n      Be brief":            "Be brief",
		"instructions: ${PROMPT:-Be brief} # for now":         "Be brief",
		"instructions:  # none yet":                           "",
		"instructions: Write C# at a/#b":                      "Write C# at a/#b",
		`instructions: "Post to #billing" #for now`:           "Post to #billing",
		"instructions: |- #for now\n      Post to #billing":   "Post to #billing",
		"instructions:\n      # Be long\n      Be brief":      "Be brief",
		"instructions:\n    #description: off":                "",
		"max_iterations: 5 # why":                             "",
		"tools: # none yet":                                   "",
		"tools:\n      #- search\n      #search: off":         "",
		"output_schema: #for now\n      type: object":         "",
		"max_iterations: 3 #for now\n    mode: tools # later": "",
	} {
		if got := build(t, oneAgent+"    "+lines).Agents[0].Instructions; got != want {
			t.Errorf("%s gives %q, want %q", lines, got, want)
		}
	}
}
