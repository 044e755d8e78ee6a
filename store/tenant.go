package store

import "github.com/google/uuid"

// Identity is whom a root belongs to. Each part is empty, or is valid UTF-8 of at most 256 bytes with no
// control character. A root whose identity is zero belongs to nobody.
type Identity struct {
	Tenant, User string
}

// Labels are names and values by which a root can be found. A name has no "=", and
// both are valid UTF-8 of at most 256 bytes with no control character.
type Labels map[string]string

// Assignment gives an identity to a root that has none, and changes nothing else. The store checks for [ErrNotFound],
// [ErrNotRoot], [ErrOtherIdentity] and [ErrOwned], in that order. It succeeds if the root has that identity already.
type Assignment struct {
	UID      uuid.UUID
	Identity Identity
}

// TenantRange selects up to Limit tenants, in the order of their names' bytes.
type TenantRange struct {
	// After, unless nil, leaves out the tenants up to and including this one.
	After *string
	Limit int
}

// DueTenant is a tenant that has a root whose WakeAt has come. The roots with no tenant count as the tenant "".
type DueTenant struct {
	Tenant string
	// Running counts its roots that a live process owns. It is zero for the tenant "".
	Running int64
}
