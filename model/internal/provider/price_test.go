package provider

import (
	"bytes"
	"encoding/json"
	"math"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/test/support/npmtest"
)

// newerThanTheReference are the models that the pinned genai-prices does not list.
var newerThanTheReference = []string{"gpt-6.1-terra", "gpt-6.2-sol", "gpt-6.2-astra", "claude-fable-5-2"}

type pricedRequest struct {
	Provider string      `json:"provider"`
	Model    string      `json:"model"`
	At       time.Time   `json:"at"`
	Usage    agent.Usage `json:"usage"`
}

// sampleRequests has each model take requests on both sides of every tier and of every offer's end.
func sampleRequests() (requests []pricedRequest) {
	for name, price := range listPrices {
		provider, model, _ := strings.Cut(name, ":")
		for _, input := range []int64{90_000, 150_000, 250_000, 300_000} {
			usage := agent.Usage{InputTokens: input, OutputTokens: 7000, CachedTokens: 30_000}
			if price.CacheWrite > 0 {
				usage.CacheWriteTokens = 11_000
			}
			for _, year := range []int{2026, 2027} {
				at := time.Date(year, time.December, 29, 0, 0, 0, 0, time.UTC)
				requests = append(requests, pricedRequest{provider, model, at, usage})
			}
		}
	}
	return requests
}

func TestListPricesAgreeWithAnIndependentTable(t *testing.T) {
	npmtest.Install(t)
	requests := sampleRequests()
	input, _ := json.Marshal(requests)
	node := exec.CommandContext(t.Context(), "node", "testdata/prices.mjs")
	node.Stdin = bytes.NewReader(input)
	output, err := node.Output()
	var costs []*float64
	if err != nil || json.Unmarshal(output, &costs) != nil {
		t.Fatalf("got %s, %v", output, err)
	}
	for i, r := range requests {
		price, _ := ListPrice(r.Provider, r.Model, r.At)
		ours, theirs := price.Cost(r.Usage), costs[i]
		switch {
		case slices.Contains(newerThanTheReference, r.Model) != (theirs == nil):
			t.Errorf("newerThanTheReference is wrong about %s", r.Model)
		case theirs != nil && math.Abs(ours-*theirs) > 1e-9:
			t.Errorf("%+v costs %v, want %v", r, ours, *theirs)
		}
	}
}

func TestADatedSnapshotHasItsModelsPriceAndALongerNameHasNone(t *testing.T) {
	for model, want := range map[string]bool{
		"gpt-6-luna-2026-09-01": true, "gpt-6-luna-20260901": true, "gpt-6-luna-pro": false, "ft:gpt-6-luna": false,
	} {
		if _, known := ListPrice("openai", model, time.Now()); known != want {
			t.Errorf("%s has a price: %t", model, known)
		}
	}
}
