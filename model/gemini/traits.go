package gemini

import (
	"math"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/legion-go/legion/internal/modeloption"
)

// traits are what sets one model apart. The zero value is for a name that is not
// known: it is addressed as a current model, and no option is refused.
type traits struct {
	// beforeThree marks a model that needs no signature on a call, takes no media
	// inside a tool's result, and has no thinking levels.
	beforeThree bool
	// badLevels are the thinking levels that it is known to reject.
	badLevels []string
	// noBudget marks a model that rejects any thinking budget.
	noBudget bool
	// budgets is the range of thinking budgets, or zero if that is not known.
	budgets budgetRange
}

type budgetRange struct {
	least, most int
	// orZero allows zero too, which turns thinking off.
	orZero bool
}

// knownModels is searched in order.
var knownModels = []struct {
	name *regexp.Regexp
	traits
}{
	{
		name:   regexp.MustCompile(`^gemini-2\.5-pro`),
		traits: traits{beforeThree: true, budgets: budgetRange{least: 128, most: 32768}},
	},
	{
		name:   regexp.MustCompile(`^gemini-2\.5-flash-lite`),
		traits: traits{beforeThree: true, budgets: budgetRange{least: 512, most: 24576, orZero: true}},
	},
	{
		name:   regexp.MustCompile(`^gemini-2\.5-flash`),
		traits: traits{beforeThree: true, budgets: budgetRange{least: 1, most: 24576, orZero: true}},
	},
	{
		name:   regexp.MustCompile(`^gemini-[12]\.`),
		traits: traits{beforeThree: true},
	},
	{
		name:   regexp.MustCompile(`^gemini-3\.1-pro`),
		traits: traits{badLevels: []string{"minimal", "xhigh"}},
	},
	{
		name:   regexp.MustCompile(`^gemini-4-(argon|carbon|hydrogen|neon)`),
		traits: traits{badLevels: []string{"minimal"}, noBudget: true},
	},
}

func traitsOf(name string) traits {
	for _, known := range knownModels {
		if known.name.MatchString(path.Base(name)) {
			return known.traits
		}
	}
	return traits{}
}

var levels = []string{"minimal", "low", "medium", "high", "xhigh"}

func (t traits) checkLevel(level string) error {
	switch {
	case level == "":
		return nil
	case t.beforeThree:
		return modeloption.Errorf("this model takes no %s: remove it, or give a %s",
			modeloption.ThinkingLevel, modeloption.ThinkingBudget)
	case !slices.Contains(levels, level):
		return modeloption.Errorf("%s %q is not one of %s",
			modeloption.ThinkingLevel, level, strings.Join(levels, ", "))
	case slices.Contains(t.badLevels, level):
		return modeloption.Errorf("this model has no %s %q: use low, medium or high", modeloption.ThinkingLevel, level)
	}
	return nil
}

func (t traits) checkBudget(budget *int) error {
	const dynamic = -1
	allowed := t.budgets
	switch {
	case budget == nil:
		return nil
	case t.noBudget:
		return modeloption.Errorf("this model takes no %s: remove it, or give a %s",
			modeloption.ThinkingBudget, modeloption.ThinkingLevel)
	case *budget == dynamic, *budget == 0 && allowed.orZero:
		return nil
	case allowed == budgetRange{}:
		allowed.most = math.MaxInt32
	}
	if *budget < allowed.least || *budget > allowed.most {
		return modeloption.Errorf("%s must be from %d to %d, or -1 to leave it to the model",
			modeloption.ThinkingBudget, allowed.least, allowed.most)
	}
	return nil
}
