package server

import (
	"net/http"
	"regexp"
	"strings"
)

// quotedKey matches a string in quotes as RFC 9651 writes it, such as "abc" or "abc";v=1.
// Its group is the text between the quotes. The parameters mean nothing here.
var quotedKey = regexp.MustCompile(`^"((?:[^"\\]|\\["\\])+)"(?:;.*)?$`)

var unescapeKey = strings.NewReplacer(`\"`, `"`, `\\`, `\`)

// idempotencyKey returns a request's key, which may be bare, or quoted as the IETF's draft has it.
// It refuses an empty key, since its sender counts on having one.
func idempotencyKey(r *http.Request) (string, error) {
	keys := r.Header.Values("Idempotency-Key")
	switch {
	case len(keys) == 0:
		return "", nil
	case len(keys) > 1 || keys[0] == "":
		return "", kindInvalid.errorf("send one Idempotency-Key that is not empty, such as a UUID")
	case !strings.HasPrefix(keys[0], `"`):
		return keys[0], nil
	}
	quoted := quotedKey.FindStringSubmatch(keys[0])
	if quoted == nil {
		return "", kindInvalid.errorf("an Idempotency-Key in quotes must be one string that is not empty")
	}
	return unescapeKey.Replace(quoted[1]), nil
}
