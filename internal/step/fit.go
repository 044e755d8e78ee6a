package step

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/media"
	"github.com/legion-go/legion/internal/text"
)

const (
	// leastKept is how much of a result a shrunken request keeps at the least.
	leastKept = 200
	// cutNoteBytes is the size of the note that a cut leaves.
	cutNoteBytes = 50
)

// fit shrinks items towards limit bytes. It cuts the longest results and text
// files first, and then leaves out the oldest messages, always a call together
// with its results. It keeps the open turn's first message and last step.
func fit(items []item, limit int) []item {
	items = shrink(items, limit, func(it item) bool { return it.kind == resultKind })
	size := sizeOfItems(items)
	if size <= limit {
		return items
	}
	room := min(limit/8, gapBytes)
	size += 2 * (room + gapHeadingBytes)
	opening := startOfLastTurn(items)
	kept := 0
	for size > limit {
		next := endOfStep(items, kept)
		if next == len(items) {
			break
		}
		if kept != opening {
			size -= sizeOfItems(items[kept:next])
		}
		kept = next
	}
	const why = "to fit the context"
	if kept > opening {
		items = leaveOut(items, opening+1, kept, why, room)
	}
	return leaveOut(items, 0, min(kept, opening), why, room)
}

// endOfStep returns the index that follows a message and the results of its calls.
func endOfStep(items []item, start int) int {
	end := start + 1
	for end < len(items) && items[end].kind == resultKind {
		end++
	}
	return end
}

// shrink returns a copy of items in which the text files, and the contents that
// may be cut, share what is left of limit evenly. The short ones stay whole.
func shrink(items []item, limit int, mayCut func(item) bool) []item {
	var lengths []int
	for _, it := range items {
		if mayCut(it) {
			lengths = append(lengths, len(it.Content))
		}
		for _, file := range it.Files {
			if media.IsText(file.MediaType) {
				lengths = append(lengths, len(file.Data))
			}
		}
	}
	whole := sizeOfItems(items)
	tooMuch := sort.Search(limit+1, func(share int) bool {
		size := whole
		for _, length := range lengths {
			size -= max(0, length-share-cutNoteBytes)
		}
		return size > limit
	})
	share := max(tooMuch-1, leastKept)
	out := slices.Clone(items)
	for i, it := range out {
		if mayCut(it) && len(it.Content) > share+cutNoteBytes {
			out[i].Content = text.Clip(it.Content, share)
		}
		out[i].Files = clipFiles(it.Files, share)
	}
	return out
}

// clipFiles returns files with each text among them cut to about most bytes.
func clipFiles(files []agent.File, most int) []agent.File {
	files = slices.Clone(files)
	for i, file := range files {
		if media.IsText(file.MediaType) && len(file.Data) > most+cutNoteBytes {
			files[i].Data = []byte(text.Clip(string(file.Data), most))
		}
	}
	return files
}

// toSummarize returns the oldest turns, so many that the rest takes half of limit
// or is only the open turn. It returns none if a summary of them gains little.
func toSummarize(items []item, limit int) []item {
	opening := startOfLastTurn(items)
	rest, gain, end := sizeOfItems(items), 0, 0
	for end < opening && rest > limit/2 {
		turn := items[end].turn
		for ; items[end].turn == turn; end++ {
			size := sizeOf(items[end].Message)
			rest -= size
			if items[end].kind != summaryKind {
				gain += size
			}
		}
	}
	if gain <= limit/8 {
		return nil
	}
	return items[:end]
}

// transcript writes out items in at most about limit bytes.
func transcript(items []item, limit int) string {
	var b strings.Builder
	for _, it := range shrink(items, limit, func(item) bool { return true }) {
		fmt.Fprintf(&b, "[%s] %s\n", it.Role, it.Content)
		for _, c := range it.ToolCalls {
			fmt.Fprintf(&b, "[call] %s %s\n", c.Name, text.Clip(c.Arguments, 5*leastKept))
		}
		for _, file := range it.Files {
			fmt.Fprintf(&b, "[file] %q\n", file.Name)
			if media.IsText(file.MediaType) {
				fmt.Fprintf(&b, "%s\n", file.Data)
			}
		}
	}
	return text.Clip(b.String(), limit)
}
