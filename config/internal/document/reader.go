package document

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// At is where a value was written. Every section and value embeds it.
type At struct {
	// Line is 0 for a value that was left out.
	Line int
	// Path is the keys that lead to it, as in agents.support.model.
	Path string
	// Broken reports that it was written wrongly, and that this has been reported.
	Broken bool
}

// Given reports whether the value was written.
func (a At) Given() bool { return a.Line > 0 }

func (a *At) setAt(at At) { *a = at }

var simpleKey = regexp.MustCompile(`^[\w-]{1,64}$`)

func (a At) child(key string, line int) At {
	if !simpleKey.MatchString(key) {
		key = quoteKey(key)
	}
	return At{Line: line, Path: strings.TrimPrefix(a.Path+"."+key, ".")}
}

// quoteKey leaves out what follows a ':' or '=', which is a value that ran into its key.
func quoteKey(key string) string {
	if i := strings.IndexAny(key, ":="); i >= 0 && i < len(key)-1 {
		key = key[:i+1] + "…"
	}
	return fmt.Sprintf("%.70q", key)
}

// Mistake is one thing that is wrong. Its Line is 0 if it is not in the file.
type Mistake struct {
	Line  int
	Cause string
}

const maxMistakes = 100

// Reader converts values and collects the mistakes in them.
type Reader struct {
	// Lookup finds a variable. Without it, a value that holds one is unknown, and no mistake.
	Lookup func(name string) (string, bool)

	mistakes []Mistake
	// dropped reports that there were more than maxMistakes.
	dropped bool
	// unknowns counts the reads that gave no value, because of a mistake or a variable that was not looked up.
	unknowns int
}

// Fail notes a mistake.
func (r *Reader) Fail(at At, format string, args ...any) {
	m := Mistake{Line: at.Line, Cause: fmt.Sprintf(format, args...)}
	if at.Path != "" {
		m.Cause = at.Path + ": " + m.Cause
	}
	if slices.Contains(r.mistakes, m) {
		return
	}
	if len(r.mistakes) == maxMistakes {
		r.dropped = true
		return
	}
	r.mistakes = append(r.mistakes, m)
}

// HasFailedWithin reports that a mistake has been noted in a section, or in one of its values.
func (r *Reader) HasFailedWithin(section At) bool {
	return slices.ContainsFunc(r.mistakes, func(m Mistake) bool {
		return strings.HasPrefix(m.Cause, section.Path+":") || strings.HasPrefix(m.Cause, section.Path+".")
	})
}

// Mistakes returns what has been noted, in the order of the file.
func (r *Reader) Mistakes() []Mistake {
	sorted := slices.Clone(r.mistakes)
	slices.SortStableFunc(sorted, func(a, b Mistake) int { return cmp.Compare(a.Line, b.Line) })
	if r.dropped {
		sorted = append(sorted, Mistake{Cause: fmt.Sprintf("there are more mistakes than these %d", maxMistakes)})
	}
	return sorted
}

// Watch returns a function that reports whether every value read since was known.
// A check of several values asks it first, so that one mistake is not reported as two.
func (r *Reader) Watch() (known func() bool) {
	before := r.unknowns
	return func() bool { return r.unknowns == before }
}

// Unknown notes that name, which is all or part of ref, names nothing, and suggests a name that does.
// The noun says what it should have named, as in: unknown tool "refnud": did you mean "refund"?
func (r *Reader) Unknown(ref Text, noun, name string, known func() []string) {
	shown := quoteKey(name)
	if e := r.expand(ref.At, ref.text); len(e.variables) > 0 {
		shown = "in " + e.origin()
	}
	if !r.dropped {
		r.Fail(ref.At, "unknown %s %s: %s", noun, shown, Suggest(name, known()))
	}
}

// Suggest names the one of known that name is a misspelling of, or else lists them.
func Suggest(name string, known []string) string {
	const longestList = 40
	switch near := Nearest(name, known); {
	case near != "":
		return fmt.Sprintf("did you mean %q?", near)
	case len(known) == 0:
		return "none is defined"
	case len(known) > longestList:
		return fmt.Sprintf("none of the %d that are defined is like it", len(known))
	}
	shown := make([]string, len(known))
	for i, each := range known {
		shown[i] = At{}.child(each, 0).Path
	}
	return "use one of " + strings.Join(shown, ", ")
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

// Nearest returns the one of known that name is most likely a misspelling of, or "". It ignores
// case and separators. If no spelling is near, it takes the first name that contains this one.
func Nearest(name string, known []string) string {
	name = normalize(name)
	// A name may have an edit for every three letters, and always two, but not be replaced as a whole.
	mostEdits := max(2, len(name)/3)
	limit := min(mostEdits*editCost+1, len(name)*editCost)
	var best string
	for _, each := range known {
		if d := distance(name, normalize(each)); d < limit {
			best = each
			limit = d
		}
	}
	const shortestPart = 3
	if best != "" || len(name) < shortestPart {
		return best
	}
	for _, each := range known {
		if strings.Contains(normalize(each), name) {
			return each
		}
	}
	return ""
}

// normalize removes case and separators, and cuts a long name short so that comparing it stays cheap.
func normalize(name string) string {
	const longest = 64
	return separators.Replace(strings.ToLower(name[:min(len(name), longest)]))
}

// Two letters that changed places cost less than one edit, since that is the likeliest slip.
const (
	swapCost = 1
	editCost = 2
)

func distance(a, b string) int {
	edits := levenshtein.ComputeDistance(a, b)
	if edits == 2 && slices.Equal(sortedBytes(a), sortedBytes(b)) {
		return swapCost
	}
	return edits * editCost
}

func sortedBytes(s string) []byte { return slices.Sorted(slices.Values([]byte(s))) }
