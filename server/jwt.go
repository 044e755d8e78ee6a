package server

import "github.com/legion-go/legion/server/internal/usertoken"

// JWT says which JSON Web Tokens are taken as a user's. Set either Secret or JWKSURL.
// A token must have an expiry, and its claim "sub" is the user.
type JWT struct {
	// Secret verifies HS256, HS384 and HS512. It has at least 32 bytes.
	Secret string
	// JWKSURL is where the public keys for RSA, ECDSA and Ed25519 are fetched, over HTTPS or from this machine.
	JWKSURL string
	// Issuer, unless empty, must be the token's "iss".
	Issuer string
	// Audience must be among the token's "aud". If it is empty, a token that
	// has an audience is refused, since that was made for another service.
	Audience string
	// TenantClaim, unless empty, is the claim that names the tenant, which every token must then have.
	// With "sub", each user is a tenant.
	TenantClaim string
}

// Validate reports what is wrong with the settings. It fetches nothing.
func (j JWT) Validate() error { return usertoken.Settings(j).Validate() }
