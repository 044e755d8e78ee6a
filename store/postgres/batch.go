package postgres

// These bound the batch of one statement. Each post may hold an advisory lock, of which
// the server has a few thousand, and a message of the wire protocol has at most 1 GiB.
const (
	maxBatchItems = 1000
	maxBatchBytes = 128 << 20
)

// batch says how to send items of one kind.
type batch[Item, Answer any] struct {
	// send runs one statement, and fills in the answers.
	send func(items []Item, answers []Answer) error
	// refuse answers an item whose data the server rejected.
	refuse func(err error) Answer
	// size counts an item's bulky bytes. It is nil if there are none.
	size func(Item) int
}

func (b batch[Item, Answer]) run(items []Item) ([]Answer, error) {
	answers := make([]Answer, len(items))
	if err := b.fill(items, answers); err != nil {
		return nil, err
	}
	return answers, nil
}

// fill sends the items together, and fills in their answers. It sends them in halves instead
// if they are too many, or if the server rejects the data of one, which undoes them all.
// Halving narrows the fault down to that one item, and the others succeed.
func (b batch[Item, Answer]) fill(items []Item, answers []Answer) error {
	if len(items) == 0 {
		return nil
	}
	if b.fits(items) {
		err := b.send(items, answers)
		refusal := rejection(err)
		if refusal == nil {
			return err
		}
		if len(items) == 1 {
			answers[0] = b.refuse(refusal)
			return nil
		}
	}
	half := len(items) / 2
	if err := b.fill(items[:half], answers[:half]); err != nil {
		return err
	}
	return b.fill(items[half:], answers[half:])
}

func (b batch[Item, Answer]) fits(items []Item) bool {
	bytes := 0
	if b.size != nil {
		for _, item := range items {
			bytes += b.size(item)
		}
	}
	withinLimits := len(items) <= maxBatchItems && bytes <= maxBatchBytes
	return withinLimits || len(items) == 1
}
