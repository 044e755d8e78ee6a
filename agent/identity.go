package agent

// Identity is whom a conversation belongs to. It comes from the application or from a verified token, and
// never from the model. It is set when the conversation is created, and its sub-agents and forks have it too.
//
// Either part may be empty. Otherwise it is at most 256 bytes of UTF-8, with no control character.
type Identity struct {
	// Tenant is the customer, whose limits the conversation counts against.
	Tenant string `json:"tenant,omitempty"`
	// User is the person. Users of the same name in two tenants are two users.
	User string `json:"user,omitempty"`
}

// IsZero reports that the identity names nobody.
func (i Identity) IsZero() bool { return i == Identity{} }
