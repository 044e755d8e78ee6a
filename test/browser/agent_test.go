//go:build unix

package browser

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/png"
	"log/slog"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/store/memory"
)

func TestACallThatWaitsToBeRetriedSaysWhyAndThenThatItRanAgain(t *testing.T) {
	t.Parallel()
	a, b := newApp(t, open), newTab(t)
	must(a.rt.Agent("ship", "c").Call(t.Context(), "{}"))
	b.open(a.url + "#/agents/c")
	b.sees(".note", "To be retried", "attempt 1 of 5 failed: 504 from the gateway")
	b.sees(".call", "ship", "To be retried")

	a.mended.Store(true)
	must(a.rt.Resume(t.Context(), "c"))
	b.sees(".call", "ship", "Ran again")
}

func TestADeployIsAHandoverAndNoCrash(t *testing.T) {
	t.Parallel()
	b, st, thinking := newTab(t), memory.New(), make(chan struct{})
	thinks := agenttest.Step(func(ctx context.Context, _ agent.Request) (agent.Response, error) {
		close(thinking)
		<-ctx.Done()
		return agent.Response{}, ctx.Err()
	})
	old := must(legion.Start(t.Context(), legion.Config{
		Store:         st,
		ShutdownGrace: time.Millisecond,
		Logger:        slog.New(slog.DiscardHandler),
		Agents:        []*agent.Agent{{Name: "echo", Model: thinks}},
	}))
	must(old.Agent("echo", "c").Cast(t.Context(), "Hello"))
	<-thinking
	must(0, old.Close())

	a := newAppOn(t, st, open)
	must(0, a.rt.RecoverAll(t.Context(), nil))
	a.replies("c", "Hello")
	b.open(a.url + "#/agents/c")
	b.sees(".note", "Handover", "Ran again")
	b.counts(".mark.handover", 1)
	b.counts(".mark.crash", 0)

	// The keyboard gets past the mark.
	b.until(`(document.querySelector(".mark").focus(), document.activeElement.matches(".mark"))`)
	b.do(chromedp.KeyEvent("\t"))
	b.until(`!document.activeElement.matches(".mark")`)
}

func TestADeferredRunIsMarkedAndResumed(t *testing.T) {
	t.Parallel()
	b, a := newTab(t), newApp(t, open)
	a.cast("limited", "report", "Hello")
	b.open(a.url)
	b.sees(".card", "Stalled run", "the quota is used up")
	b.fits("stalled")
	a.cast("echo", "fine", "Hello")
	b.open(a.url + "#/?status=stalled")
	b.sees("td", "Deferred", "goes on")
	b.counts("tbody tr", 1)
	b.click("report")
	b.sees(".note", "Put off", "the quota is used up")
	a.mended.Store(true)
	b.click("Resume")
	b.sees(".message", "mended")
}

func TestImagesAreShownButNotFetched(t *testing.T) {
	t.Parallel()
	b, a := newTab(t), newApp(t, open)
	var picture bytes.Buffer
	must(0, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 900, 7))))
	must(a.rt.Agent("echo", "c").Call(t.Context(), "Look.",
		legion.Images(
			agent.Image{MediaType: "image/png", Data: picture.Bytes()},
			agent.Image{URL: a.url + "/parcel.png"},
		)))
	b.open(a.url + "#/agents/c")
	b.sees(".message.user", "Image: "+a.url+"/parcel.png")
	b.counts(".message.user img", 1)
	b.until(`(document.querySelector("main img").decode().then(() => (document.body.dataset.drawn = 1)),
		document.body.dataset.drawn)`)
	b.fits("images")
}

// namedModel has a name and a price, as the adapters do.
type namedModel struct {
	agenttest.Step
	name string
}

func (m namedModel) Identity() (provider, model string) { return "test", m.name }
func (namedModel) Price() (agent.Price, bool)           { return agent.Price{Input: 2, Output: 10}, true }

func TestFallbacksRepairsFilesAndCostAreShown(t *testing.T) {
	t.Parallel()
	b, st := newTab(t), memory.New()
	first := namedModel{agenttest.Fail(&agent.ModelError{Err: errors.New("no credit"), OutOfQuota: true}), "first"}
	spare := namedModel{func(_ context.Context, req agent.Request) (agent.Response, error) {
		if len(req.Messages[0].Files) > 0 {
			return agent.Response{}, &agent.ModelError{Err: errors.New("no PDFs"), BadImage: true}
		}
		usage := agent.Usage{InputTokens: 1000, OutputTokens: 100}
		return agent.Response{Text: "The refund is not", Truncated: true, Usage: usage}, nil
	}, "spare"}
	rt := must(legion.Start(t.Context(), legion.Config{Store: st, Logger: slog.New(slog.DiscardHandler),
		Agents: []*agent.Agent{{Name: "reader", Model: first, Fallback: []agent.Model{spare}}}}))
	must(rt.Agent("reader", "c").Call(t.Context(), "Read.",
		legion.Files(agent.File{Name: hostile, MediaType: "application/pdf", Data: []byte("%PDF-")})))
	must(0, rt.Close())

	b.open(newAppOn(t, st, open).url + "#/agents/c")
	b.sees(".message.user", "File: "+hostile+" (application/pdf, 5 bytes)")
	b.sees(".note", "test:first failed, and test:spare takes over", "no credit", "Refused, and tried again", "no PDFs",
		"the model sees the earlier messages changed")
	b.counts(".markdown", 1)
	b.sees(".byline", "test:spare", "$0.003", "Cut short")
	b.sees("main", "$0.006")
	b.fits("fallback")

	// What the page hands the browser to save is the file's bytes, with a type that nothing opens.
	b.now(`URL.createObjectURL = (blob) => (blob.text().then((text) => (window.saved = blob.type + " " + text)), "")`)
	b.now(`HTMLAnchorElement.prototype.click = () => {}`)
	b.click("Save")
	b.until(`window.saved === "application/octet-stream %PDF-"`)
}
