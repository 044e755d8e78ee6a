package step

import (
	"slices"
	"sort"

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
	room := roomForCalls(limit)
	items = shrink(items, limit, room, isResult)
	size := sizeOfItems(items)
	if size <= limit {
		return items
	}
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
	items = leaveOut(items, 0, min(kept, opening), why, room)
	if sizeOfItems(items) > limit && slices.ContainsFunc(items, func(it item) bool { return it.isCompound }) {
		// The last step's results are so many that even their lists of calls must be counted.
		return shrink(items, limit, 0, isResult)
	}
	return items
}

func isResult(it item) bool { return it.kind == resultKind }

// roomForCalls returns how many bytes a list of calls may take in a request of limit bytes.
func roomForCalls(limit int) int { return min(limit/8, gapBytes) }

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
// One that is cut may take room bytes more, to list its calls.
func shrink(items []item, limit, room int, mayCut func(item) bool) []item {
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
			out[i].Content = it.clipped(share, room)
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
