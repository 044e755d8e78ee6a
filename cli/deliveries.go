package cli

import (
	"strconv"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/cli/internal/screen"
)

func (p *program) deliveriesCommand() *cobra.Command {
	var filter legion.DeliveryFilter
	var limit uint
	cmd := &cobra.Command{Use: "deliveries", Short: "List what is sent to channels, newest first", Args: subcommandsOnly, SuggestFor: []string{"outbox"}}
	cmd.Flags().StringVar((*string)(&filter.Status), "status", "", "only those whose `STATUS` is pending, send_attempt_started, unknown_after_send, sent, failed or discarded")
	cmd.Flags().StringVar(&filter.AgentID, "id", "", "only those of the agent with this `ID`")
	addLimit(cmd, &limit)
	completeWith(cmd, "status", "pending", "send_attempt_started", "unknown_after_send", "sent", "failed", "discarded")
	cmd.AddCommand(p.does(&cobra.Command{
		Use:   "retry ID",
		Short: "Send a failed or discarded delivery again",
		Long:  "Send a failed or discarded delivery again, with the same id. One whose outcome was unknown may then arrive twice.",
		Args:  takes("ID"),
	}, func(c *call, args []string) error { return c.retryDelivery(args[0]) }))
	cmd.AddCommand(p.does(&cobra.Command{
		Use: "discard ID", Short: "Give up a failed or pending delivery", Args: takes("ID"), SuggestFor: []string{"rm", "drop", "dismiss"},
	}, func(c *call, args []string) error { return c.discardDelivery(args[0]) }))
	return p.does(cmd, func(c *call, _ []string) error { return c.deliveries(filter, limit) })
}

func (c *call) deliveries(filter legion.DeliveryFilter, limit uint) error {
	s, err := c.open()
	if err != nil {
		return err
	}
	if filter.AgentID != "" {
		if _, err := s.Lookup(c.ctx, filter.AgentID); err != nil {
			return err
		}
	}
	all, more, err := take(c, limit, pages(func(cursor string) (legion.Page[legion.Delivery], error) {
		filter.Cursor = cursor
		return s.Deliveries(c.ctx, filter)
	}))
	if err == nil && len(all) == 0 {
		c.sayNone("deliveries", s)
	}
	switch {
	case err != nil:
		return err
	case c.json:
		printJSON(c, all)
	case len(all) > 0:
		var rows [][]screen.Cell
		for _, d := range all {
			rows = append(rows, []screen.Cell{{Text: d.ID}, {Text: d.AgentID}, {Text: d.Channel}, {Text: string(d.Message.Type)}, statusCell(string(d.Status)),
				{Text: strconv.Itoa(d.Attempts)}, {Text: humanize.Time(d.UpdatedAt)}, {Text: screen.Line(d.LastError, 60)}})
		}
		c.out.Table([]string{"ID", "AGENT ID", "CHANNEL", "TYPE", "STATUS", "ATTEMPTS", "UPDATED", "ERROR"}, rows)
		c.sayMore(more)
	}
	return nil
}

func (c *call) delivery(s site, id string) (legion.Delivery, error) {
	page, err := s.Deliveries(c.ctx, legion.DeliveryFilter{ID: id, Limit: 1})
	if err == nil && (id == "" || len(page.Items) == 0) {
		err = problemf(exitNotFound, "there is no delivery with id %.64q (%s)", id, s.label).then(c.commandLine("deliveries", ""))
	}
	if err != nil {
		return legion.Delivery{}, err
	}
	return page.Items[0], nil
}

func (c *call) discardDelivery(id string) error {
	s, err := c.open()
	if err != nil {
		return err
	}
	if _, err := c.delivery(s, id); err != nil {
		return err
	}
	if err := s.DiscardDelivery(c.ctx, id); err != nil {
		return err
	}
	after, err := c.delivery(s, id)
	if err != nil {
		return err
	}
	return result(c, after, "Discarded %s.", id)
}

func (c *call) retryDelivery(id string) error {
	s, err := c.open()
	if err != nil {
		return err
	}
	before, err := c.delivery(s, id)
	if err != nil {
		return err
	}
	sender, err := c.senderOf(s, before)
	if err != nil {
		return err
	}
	if err := sender.RetryDelivery(c.ctx, id); err != nil {
		return err
	}
	// A runtime that closes first sends what it has added to the outbox.
	if sender != s.Runtime {
		if err := sender.Close(); err != nil {
			return err
		}
	}
	switch after, err := c.delivery(s, id); {
	case err != nil:
		return err
	case after.Status == legion.DeliverySent:
		return result(c, after, "Sent %s to %s.", id, after.Channel)
	case after.Status == legion.DeliveryFailed:
		return problemf(exitFailed, "delivery %s failed again: %s", id, after.LastError)
	default:
		return result(c, after, "Delivery %s is %s. Another process will send it: a server that has the channel %s.", id, after.Status, after.Channel)
	}
}

// senderOf returns a runtime with the channels of a failed delivery's agent if that is defined here, and otherwise one with none.
func (c *call) senderOf(s site, delivery legion.Delivery) (*legion.Runtime, error) {
	state, err := s.Show(c.ctx, delivery.AgentID)
	retried := delivery.Status == legion.DeliveryFailed || delivery.Status == legion.DeliveryDiscarded
	if err != nil || !retried || !c.defines(state.Agent) {
		return s.Runtime, err
	}
	d, err := c.driveStored(found{s, state})
	if err != nil {
		return nil, err
	}
	return d.rt, nil
}
