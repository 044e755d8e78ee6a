package cli

import (
	"cmp"
	"strings"

	"github.com/legion-go/legion/cli/internal/progress"
	"github.com/legion-go/legion/cli/internal/screen"
	"github.com/legion-go/legion/story"
)

// printWorkflow prints a workflow's input, a line for each of its calls, and its result.
func (c *command) printWorkflow(told story.Story, full bool) {
	if told.Skipped > 0 {
		c.out.Line("\n%s", c.out.Paint(screen.Dim, "Its earlier rounds are left out. The journal has them."))
	}
	for _, item := range told.Items {
		switch {
		case item.Kind == story.Input:
			c.printValue(cmp.Or(strings.ToLower(item.Title), "input"), item.Text)
			c.out.Line("")
		case item.Kind == story.Result:
			c.printValue("result", item.Text)
		case item.Step != nil:
			c.printCall(item.Step, full)
		}
	}
}

func (c *command) printValue(heading, value string) {
	c.out.Line("\n%s\n%s", c.out.Paint(screen.Bold, screen.Line(heading, 100)), screen.Indent(value, "  "))
}

func (c *command) printCall(step *story.Step, full bool) {
	name := progress.CallName(step.Kind, step.Name, step.Compensation)
	if step.SubAgent != "" {
		name += " (" + step.SubAgent + ")"
	}
	if full && step.Arguments != "" {
		c.printNote(progress.Called(name, step.Arguments), full)
	}
	switch {
	case step.Error != "":
		c.printNote(progress.Returned(name, step.Error, true), full)
	case step.State == story.Done:
		c.printNote(progress.Returned(name, progress.ResultText(step.Result), false), full)
	default:
		c.printNote(progress.Open(name, words(step.State)), false)
	}
}
