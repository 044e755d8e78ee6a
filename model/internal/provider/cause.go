package provider

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
)

// These match the codes and kinds of a [report].
var (
	overflowName = regexp.MustCompile(`context_length_exceeded|exceed_context_size` +
		`|string_above_max_length|request_too_large`)
	// A quota that Google counts by the day has PerDay in its name.
	quotaName = regexp.MustCompile(`insufficient_quota|billing_|spend_limit|usage_limit` +
		`|credit_balance|perday`)
	policyName = regexp.MustCompile(`^content_filter$|content_?policy|policy_?violation|_policy$`)
	mediaName  = regexp.MustCompile(`image|file|pdf`)
	// vagueCode says no more than that the request was wrong.
	vagueCode = regexp.MustCompile(`^(\d+|error|bad_?request.*|validation.*` +
		`|invalid[_-]?(request|argument|parameter|prompt)(_error)?)$`)
)

// These match a message, for the providers that give no code. A refusal that
// they miss is still repaired, only in more steps.
var (
	overflowWords = regexp.MustCompile(`(?i)maximum (context|model|prompt) length` +
		`|(prompt|input) is too long|exceeds the maximum number of tokens` +
		`|exceeds? (the )?(model's )?(available )?context (size|window|length|limit)` +
		`|context[ _](size|window|length|limit)[ _]((has been|was|is) )?(exceeded|only)`)
	quotaWords  = regexp.MustCompile(`(?i)credit balance is too low|reached your .*usage limits`)
	policyWords = regexp.MustCompile(`(?i)content (management|filtering) policy` +
		`|(prompt|input) was flagged`)
	mediaWords   = regexp.MustCompile(`(?i)image|multi-?modal|\bpdf\b`)
	contentWords = regexp.MustCompile(`(?i)support.*\b(image|file|pdf)|\b(image|file|pdf).*support` +
		`|roles must alternate|jinja`)
	historyParam = regexp.MustCompile(`^(input|messages)\b`)

	perMinute = regexp.MustCompile(`(?i)per[ -]?min|\b[RT]PM\b`)
	overLimit = regexp.MustCompile(`Limit (\d+), Requested (\d+)`)
	quotation = regexp.MustCompile("\"[^\"]*\"|`[^`]*`|\\B'[^']*'")
)

func (r report) has(name *regexp.Regexp) bool {
	return slices.ContainsFunc(r.names(), name.MatchString)
}

// wording returns the message, unless a code names the cause. A message may
// repeat what the user wrote, so it counts only where there is nothing better.
func (r report) wording() string {
	for _, code := range r.codes {
		if !vagueCode.MatchString(code) {
			return ""
		}
	}
	return r.message
}

// ownWording is the wording without what it quotes. It decides the classes that
// end a turn, where a mistake costs more than a wasted repair.
func (r report) ownWording() string { return quotation.ReplaceAllString(r.wording(), "") }

func (r report) outOfQuota(status int) bool {
	if status == http.StatusTooManyRequests && r.namesOnlyMinuteLimit() {
		return false
	}
	return status == http.StatusPaymentRequired ||
		r.has(quotaName) || quotaWords.MatchString(r.ownWording())
}

var dailyQuota = regexp.MustCompile(`perday`)

// namesOnlyMinuteLimit reports a limit that waiting lifts. Some servers give it a quota's code.
func (r report) namesOnlyMinuteLimit() bool {
	return perMinute.MatchString(r.message) && !r.has(dailyQuota)
}

func (r report) filtered() bool {
	return r.has(policyName) || policyWords.MatchString(r.ownWording())
}

func (r report) tooLong(status int) bool {
	switch status {
	case http.StatusRequestEntityTooLarge:
		return true
	case http.StatusTooManyRequests:
		return r.largerThanRateLimit()
	default:
		return r.has(overflowName) || overflowWords.MatchString(r.wording())
	}
}

// largerThanRateLimit reports a request that by itself has more tokens than a
// minute allows. Unlike any other that draws a 429, it cannot pass by waiting.
func (r report) largerThanRateLimit() bool {
	numbers := overLimit.FindStringSubmatch(r.message)
	if numbers == nil {
		return false
	}
	limit, _ := strconv.Atoi(numbers[1])
	requested, _ := strconv.Atoi(numbers[2])
	return limit > 0 && requested > limit
}

func (r report) aboutMedia() bool {
	return r.has(mediaName) || mediaName.MatchString(r.param) || mediaWords.MatchString(r.wording())
}

// objectsToContent reports a refusal that has another status than it should: a
// gateway's 404 when no route takes images, or a local server's 500 from its chat
// template. Taken at its word, either would stop the conversation for good.
func (r report) objectsToContent(status int) bool {
	if status != http.StatusNotFound && status != http.StatusInternalServerError {
		return false
	}
	return historyParam.MatchString(r.param) || contentWords.MatchString(r.ownWording())
}

// statusByName gives the status that goes with a code or a kind. The first match counts.
var statusByName = []struct {
	name   *regexp.Regexp
	status int
}{
	{
		name:   regexp.MustCompile(`rate_?limit|resource_exhausted|throttling|too_many_requests|slow_down`),
		status: http.StatusTooManyRequests,
	},
	{
		name:   regexp.MustCompile(`server_?error|overloaded|unavailable|timeout|^internal|^api_error`),
		status: http.StatusInternalServerError,
	},
	{
		name:   regexp.MustCompile(`authentication|unauthenticated|invalid_api_key`),
		status: http.StatusUnauthorized,
	},
	{
		name:   regexp.MustCompile(`permission|access_?denied|data_residency_mismatch`),
		status: http.StatusForbidden,
	},
	{
		name:   regexp.MustCompile(`^(model_)?not_?found`),
		status: http.StatusNotFound,
	},
	{
		name:   regexp.MustCompile(`request_too_large`),
		status: http.StatusRequestEntityTooLarge,
	},
	{
		name:   regexp.MustCompile(`^invalid|^unsupported|bad_?request|validation|failed_precondition|image`),
		status: http.StatusBadRequest,
	},
}

// impliedStatus returns the status that the error would have had if the stream
// had not begun, or zero if nothing says.
func (r report) impliedStatus() int {
	if r.status != 0 {
		return r.status
	}
	for _, name := range r.names() {
		for _, entry := range statusByName {
			if entry.name.MatchString(name) {
				return entry.status
			}
		}
	}
	return 0
}
