package dashboard

import (
	"slices"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/text"
	"github.com/legion-go/legion/server/internal/markdown"
	"github.com/legion-go/legion/story"
)

const (
	// usualItems is how many items a page opens on. It goes further back, up to mostItems, to begin with a turn.
	usualItems = 300
	mostItems  = 1500
	// mostShownBytes bounds each text but a reply, until the page asks for the whole item.
	mostShownBytes = 6000
	// mostParsingTime bounds the time for all of a window's replies. Those that are left are shown as plain text.
	mostParsingTime = 3 * time.Second
)

// Window is the end of a story, or what has changed in it.
type Window struct {
	// Skipped changes when the items are numbered anew.
	Skipped    int64         `json:"skipped"`
	Cancelling *story.Cancel `json:"cancelling,omitempty"`
	Seq        int64         `json:"seq"`
	Counts     story.Counts  `json:"counts"`
	Cancel     *story.Cancel `json:"cancel,omitempty"`
	// From is the N of the window's first item, and Total the length of the whole story.
	From  int    `json:"from"`
	Total int    `json:"total"`
	Items []Item `json:"items"`
}

// Item is an item of a story as the page draws it.
type Item struct {
	story.Item
	// Markdown is a reply's Text, parsed. It is nil for any other text, and for a reply that is too costly.
	Markdown []markdown.Node `json:"markdown,omitempty"`
	// Result is the step's, as JSON text, since a part of a JSON value is not one.
	Result string `json:"result,omitempty"`
	// FileBytes has the size of each file. Only a whole item has their data.
	FileBytes []int `json:"file_bytes,omitempty"`
	// Shortened reports that a text was cut, or that a call's images were left out.
	Shortened bool `json:"shortened,omitempty"`
}

// LatestFrom returns the N of the item that a page opens on.
func LatestFrom(s story.Story) int {
	from := max(len(s.Items)-usualItems, 0)
	for from > 0 && len(s.Items)-from < mostItems && s.Items[from-1].Turn == s.Items[from].Turn {
		from--
	}
	return from
}

// WindowOf returns the items from one on, without those that a page which has read up to an entry already holds.
func WindowOf(s story.Story, from int, after int64) Window {
	w := Window{Seq: s.Seq, Counts: s.Counts, Cancel: s.Cancel, From: from, Total: len(s.Items), Items: []Item{}}
	w.Skipped = s.Skipped
	w.Cancelling = s.Cancelling
	// The latest replies are parsed first, in case the time for that runs out.
	deadline := time.Now().Add(mostParsingTime)
	for _, item := range slices.Backward(s.Items[from:]) {
		// These two can change with no entry of their own.
		isOpen := item.Step != nil && !item.Step.State.IsOver()
		if item.Changed > after || isOpen || item.Takeover != nil {
			w.Items = append(w.Items, shortened(itemOf(item, !s.Workflow && time.Now().Before(deadline))))
		}
	}
	slices.Reverse(w.Items)
	return w
}

// Whole returns an item with nothing left out.
func Whole(from story.Item) Item { return itemOf(from, true) }

func itemOf(from story.Item, parses bool) Item {
	item := Item{Item: from}
	if parses && isReply(from) {
		item.Markdown = markdown.Parse(from.Text)
	}
	for _, file := range from.Files {
		item.FileBytes = append(item.FileBytes, len(file.Data))
	}
	if from.Step != nil {
		step := *from.Step
		item.Result = string(step.Result)
		step.Result = nil
		item.Step = &step
	}
	return item
}

func isReply(item story.Item) bool { return item.Kind == story.Model || item.Kind == story.Result }

// shortened takes an item that itemOf has made, and so may change its step.
func shortened(item Item) Item {
	cut := func(s *string, limit int) {
		if len(*s) > limit {
			*s = text.Prefix(*s, limit)
			item.Shortened = true
		}
	}
	limit := mostShownBytes
	if isReply(item.Item) {
		limit = markdown.MostBytes
	}
	cut(&item.Text, limit)
	cut(&item.Result, limit)
	if step := item.Step; step != nil {
		cut(&step.Arguments, limit)
		cut(&step.Error, limit)
		item.Shortened = item.Shortened || len(item.Images) > 0
		item.Images = nil
	}
	files := item.Files
	item.Files = nil
	for _, file := range files {
		item.Files = append(item.Files, agent.File{Name: file.Name, MediaType: file.MediaType})
	}
	return item
}
