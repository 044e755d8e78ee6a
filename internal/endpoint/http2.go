package endpoint

import (
	"errors"
	"regexp"
)

// unprocessedStream matches net/http's errors for a stream that the server refused, or whose
// id was above the last one in its GOAWAY. RFC 9113, section 8.7, says that such a request
// was not processed. These errors have no type, so tests against a real server pin their text.
//
// That net/http is willing to resend is no proof: it also resends after PROTOCOL_ERROR, and
// in HTTP/1 after any reused connection breaks. The match is of the whole text, since other
// errors quote the server.
var unprocessedStream = regexp.MustCompile(`^http2: Transport(` +
	`: cannot retry err \[(` +
	`stream error: stream ID \d+; REFUSED_STREAM; received from peer|` +
	`http2: Transport received Server's graceful shutdown GOAWAY` +
	`)\] after Request.Body was written.*|` +
	` received GOAWAY from server ErrCode:\w+)$`)

func isUnprocessedStream(err error) bool {
	for ; err != nil; err = errors.Unwrap(err) {
		if unprocessedStream.MatchString(err.Error()) {
			return true
		}
	}
	return false
}
