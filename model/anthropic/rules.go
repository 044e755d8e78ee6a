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
	return release{family: parts[1], version: major*10 + minor}
}

func (r release) before(version int) bool { return r.version > 0 && r.version < version }

// The versions from which Claude works differently.
const (
	// thinksAdaptively is the first version that decides for itself how much to think.
	thinksAdaptively = 46
	// choosesItsSampling is the first version that takes neither a temperature nor a thinking budget.
	choosesItsSampling = 47
	// bindsThinking is the first version whose thinking block is valid only while all before it is unchanged.
	bindsThinking = 51
)

var efforts = []string{"low", "medium", "high", "xhigh", "max"}

// leastBudget is the smallest thinking budget that the API takes.
const leastBudget = 1024

// mistakes returns what the model would reject in its options. Some elements may be nil.
func (m *model) mistakes() []error {
	return slices.Concat(m.temperatureMistakes(), m.thinkingMistakes(), m.effortMistakes())
}

func (m *model) temperatureMistakes() []error {
	if m.Temperature == nil {
		return nil
	}
	temperature := *m.Temperature
	errs := []error{
		provider.Check(temperature >= 0 && temperature <= 1, "%s must be from 0 to 1", modeloption.Temperature),
	}
	switch {
	case temperature == 1: // That is the API's default, which every model takes.
	case m.release.version >= choosesItsSampling:
		errs = append(errs, modeloption.Errorf("this model takes no %s: remove it", modeloption.Temperature))
	case m.adaptive || m.budget != nil:
		errs = append(errs,
			modeloption.Errorf("a model that thinks takes no %s: remove one or the other", modeloption.Temperature))
	}
	return errs
}

func (m *model) thinkingMistakes() (errs []error) {
	if m.budget != nil {
		errs = []error{
			provider.Check(m.release.version < choosesItsSampling,
				"this model takes no %s: remove it, and set %s to say how hard it should think",
				modeloption.ThinkingBudget, modeloption.Effort),
			provider.Check(!m.adaptive,
				"give %s or %s, not both", modeloption.ThinkingBudget, modeloption.AdaptiveThinking),
			provider.Check(*m.budget >= leastBudget && *m.budget < m.maxTokens(),
				"%s must be at least %d and less than %s",
				modeloption.ThinkingBudget, leastBudget, modeloption.MaxTokens),
		}
	}
	if m.adaptive && m.release.before(thinksAdaptively) {
		errs = append(errs, modeloption.Errorf("this model has no %s: give it a %s",
			modeloption.AdaptiveThinking, modeloption.ThinkingBudget))
	}
	return errs
}

func (m *model) effortMistakes() []error {
	isClaude := m.release.version > 0
	if m.effort == "" || !isClaude {
		return nil
	}
	takesEffort := m.release.version >= thinksAdaptively || m.release == release{family: "opus", version: 45}
	return []error{
		provider.Check(takesEffort, "this model takes no %s: remove it", modeloption.Effort),
		provider.Check(slices.Contains(efforts, m.effort),
			"%s %q is not one of %q", modeloption.Effort, m.effort, efforts),
	}
}

// maxTokens returns the limit of a reply, which the API requires. Only what is
// written is charged for, so the default leaves room for long thinking.
func (m *model) maxTokens() int {
	const (
		forAnswer     = 8192
		mostOfOldOpus = 32_000
		mostOfClaude  = 64_000
	)
	limit := forAnswer
	switch r := m.release; {
	case m.MaxTokens != nil:
		return *m.MaxTokens
	case r.family == "opus" && r.before(45):
		limit = mostOfOldOpus
	case r.version > 0:
		limit = mostOfClaude
	}
	if m.budget != nil {
		limit = max(limit, forAnswer+*m.budget)
	}
	return limit
}
