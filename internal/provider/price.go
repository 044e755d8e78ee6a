package provider

import "github.com/legion-go/legion/agent"

// ListPrice returns what a provider charges for one of its current models.
func ListPrice(provider, model string) (agent.Price, bool) {
	price, known := listPrices[provider+":"+model]
	return price, known
}

var listPrices = map[string]agent.Price{}
