package endpoint

import (
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// longestWait keeps an absurd header from overflowing a Duration.
const longestWait = 365 * 24 * time.Hour

// RetryAfter returns the wait that a response asks for, or zero.
func RetryAfter(header http.Header) time.Duration {
	if wait := scaled(header.Get("Retry-After-Ms"), time.Millisecond); wait > 0 {
		return wait
	}
	value := header.Get("Retry-After")
	if at, err := http.ParseTime(value); err == nil {
		return min(max(time.Until(at), 0), longestWait)
	}
	return scaled(value, time.Second)
}

func scaled(number string, unit time.Duration) time.Duration {
	if n, err := strconv.ParseFloat(number, 64); err == nil && n > 0 {
		return time.Duration(min(n*float64(unit), float64(longestWait)))
	}
	return 0
}

const longestErrorBody = 64 << 10

// ErrorBody reads the start of a failed response, which is enough to explain the failure.
func ErrorBody(body io.Reader) []byte {
	data, _ := io.ReadAll(io.LimitReader(body, longestErrorBody)) // the status says enough without it
	return data
}

// Status returns a status code with its standard text. The server's own text is not trusted.
func Status(code int) string {
	return strings.TrimSpace(strconv.Itoa(code) + " " + http.StatusText(code))
}
