package anthropic

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/legion-go/legion/internal/modeloption"
	"github.com/legion-go/legion/model/internal/provider"
)

// release is a Claude model's family and version. It is zero for any other name,
// of which nothing is assumed.
type release struct {
	family string
	// version is 47 for 4.7.
	version int
}

// claudeName finds a release in a name such as "us.anthropic.claude-opus-4-6-v1".
// The first versions, which put the number before the family, are all retired.
var claudeName = regexp.MustCompile(`claude-([a-z]+)-(\d)(?:[-.](\d)\b)?`)

func releaseOf(name string) release {
	parts := claudeName.FindStringSubmatch(name)
	if parts == nil {
		return release{}
	}
	major, _ := strconv.Atoi(parts[2])
	minor, _ := strconv.Atoi(parts[3])
	return release{parts[1], major*10 + minor}
}

func (r release) before(version int) bool { return r.version > 0 && r.version < version }

// The versions from which Claude works differently.
const (
	thinksAdaptively = 46
	// choosesItsSampling is also where a thinking budget ends.
	choosesItsSampling = 47
	// bindsThinking is where a thinking block became valid only after what preceded it when it was made.
	bindsThinking = 51
)

var efforts = []string{"", "low", "medium", "high", "xhigh", "max"}

func (m *model) mistakes() []error {
	t, r := m.Temperature, m.release
	setsTemperature, thinks := t != nil && *t != 1, m.adaptive || m.budget != nil
	current := r.version >= choosesItsSampling
	takesEffort := !r.before(thinksAdaptively) || r == release{"opus", 45}
	return []error{
		provider.Check(t == nil || *t >= 0 && *t <= 1, "%s must be from 0 to 1", modeloption.Temperature),
		provider.Check(!setsTemperature || !current, "this model takes no %s: remove it", modeloption.Temperature),
		provider.Check(!setsTemperature || !thinks || current,
			"a model that thinks takes no %s: remove one or the other", modeloption.Temperature),
		provider.Check(m.budget == nil || !current,
			"this model takes no %s: remove it, and set %s to say how hard it should think",
			modeloption.ThinkingBudget, modeloption.Effort),
		provider.Check(m.budget == nil || !m.adaptive,
			"give %s or %s, not both", modeloption.ThinkingBudget, modeloption.AdaptiveThinking),
		provider.Check(m.budget == nil || *m.budget >= 1024 && *m.budget < m.maxTokens(),
			"%s must be at least 1024 and less than %s", modeloption.ThinkingBudget, modeloption.MaxTokens),
		provider.Check(!m.adaptive || !r.before(thinksAdaptively),
			"this model has no %s: give it a %s", modeloption.AdaptiveThinking, modeloption.ThinkingBudget),
		provider.Check(m.effort == "" || takesEffort, "this model takes no %s: remove it", modeloption.Effort),
		provider.Check(r.version == 0 || slices.Contains(efforts, m.effort),
			"%s %q is not one of %q", modeloption.Effort, m.effort, efforts[1:]),
	}
}

// maxTokens returns the limit of a reply, which the API requires. Only what is
// written is charged for, so the default leaves room for long thinking.
func (m *model) maxTokens() int {
	const forAnswer = 8192
	limit := forAnswer
	switch r := m.release; {
	case m.MaxTokens != nil:
		return *m.MaxTokens
	case r.family == "opus" && r.before(45):
		limit = 32_000
	case r.version > 0:
		limit = 64_000
	}
	if m.budget != nil {
		limit = max(limit, forAnswer+*m.budget)
	}
	return limit
}
