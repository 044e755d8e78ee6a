package journal

import (
	"encoding/json"

	"github.com/legion-go/legion/agent"
)

// Delivery is the body of an item in the outbox. A channel receives it as a
// delivery.Message, which documents the fields.
type Delivery struct {
	ID        string          `json:"id"`
	Type      DeliveryType    `json:"type"`
	AgentID   string          `json:"agent_id"`
	Turn      int64           `json:"turn"`
	Result    json.RawMessage `json:"result"`
	Truncated bool            `json:"truncated,omitempty"`
	Pending   []agent.Pending `json:"pending"`
	Error     string          `json:"error,omitempty"`
}

// DeliveryType is what a [Delivery] reports.
type DeliveryType string

// The types of delivery.
const (
	DeliveryReply   DeliveryType = "reply"
	DeliveryWaiting DeliveryType = "waiting"
	DeliveryFailed  DeliveryType = "failed"
)
