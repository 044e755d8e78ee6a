package cli

import (
	"fmt"
	"strings"

	"github.com/legion-go/legion/cli/internal/screen"
	"github.com/legion-go/legion/story"
)

// printRulings lists what hooks changed, refused or sent to a person, and where one failed.
func (c *command) printRulings(told story.Story) {
	isFirst := true
	for _, item := range told.Items {
		if item.Hook == "" {
			continue
		}
		if isFirst {
			c.out.Line("\n%s", c.out.Paint(screen.Bold, "Hooks"))
			isFirst = false
		}
		c.out.Line("  %s", screen.Line(fmt.Sprintf("turn %d: %s", item.Turn, item.Title), 200))
		// The first line is the reason, if the hook gave one.
		for _, line := range strings.SplitN(item.Text, "\n", 2) {
			if line != "" {
				c.out.Line("    %s", c.out.Paint(screen.Dim, screen.Line(line, 200)))
			}
		}
	}
}
