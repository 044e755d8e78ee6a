package gemini

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"sync"

	"google.golang.org/genai"

	"github.com/legion-go/legion/model/internal/provider"
)

// sdkClient serves every model. It is given a backend, a version, an address and a
// key so that it takes none from the environment and looks for no other credentials.
// The exchange puts in the real address and key.
var sdkClient = sync.OnceValues(func() (*genai.Client, error) {
	return genai.NewClient(context.Background(), &genai.ClientConfig{
		Backend:    genai.BackendGeminiAPI,
		APIKey:     "placeholder",
		HTTPClient: &http.Client{Transport: transport{}},
		// Version v1 lacks the preview models and the -latest names.
		HTTPOptions: genai.HTTPOptions{BaseURL: provider.PlaceholderURL, APIVersion: "v1beta"},
	})
})

// chunk is one event of a reply.
type chunk struct {
	*genai.GenerateContentResponse
	// arguments has an element for each part of the first candidate: a call's arguments
	// as they were written. The SDK's own copy has its numbers rounded.
	arguments []json.RawMessage
}

// stream sends a request and yields the reply's events. An error comes last.
func stream(
	ctx context.Context, exchange *provider.Exchange,
	model string, config *genai.GenerateContentConfig,
) iter.Seq2[chunk, error] {
	return func(yield func(chunk, error) bool) {
		client, err := sdkClient()
		if err != nil {
			yield(chunk{}, err)
			return
		}
		feed := &eventFeed{exchange: exchange}
		ctx := context.WithValue(ctx, feedKey{}, feed)
		for resp, err := range client.Models.GenerateContentStream(ctx, model, nil, config) {
			if err != nil {
				yield(chunk{}, cmp.Or(feed.err, err))
				return
			}
			if !yield(chunk{GenerateContentResponse: resp, arguments: feed.arguments}, nil) {
				return
			}
		}
		if !errors.Is(feed.err, io.EOF) {
			yield(chunk{}, feed.err)
		}
	}
}

type feedKey struct{}

// transport sends each of the SDK's requests through the exchange that it belongs to.
type transport struct{}

func (transport) RoundTrip(req *http.Request) (*http.Response, error) {
	feed := req.Context().Value(feedKey{}).(*eventFeed)
	req = req.Clone(req.Context())
	req.Header.Del(api.KeyHeader)
	resp, err := feed.exchange.Do(req)
	if err != nil {
		feed.err = err
		return nil, err
	}
	feed.Closer = resp.Body
	feed.lines = bufio.NewReader(resp.Body)
	resp.Body = feed
	return resp, nil
}

// eventFeed is the response's body as the SDK reads it: one checked event at a time,
// and then a clean end. The SDK would fail on a keep-alive comment, panic on JSON of
// the wrong shape, and print each failure to read, a cancel too, to standard error.
type eventFeed struct {
	io.Closer
	exchange *provider.Exchange
	lines    *bufio.Reader
	unread   bytes.Buffer
	// arguments belong to the latest event.
	arguments []json.RawMessage
	// err is why the feed ended: io.EOF at the end of the body.
	err error
}

func (f *eventFeed) Read(p []byte) (int, error) {
	if f.unread.Len() == 0 && f.err == nil {
		f.err = f.next()
	}
	return f.unread.Read(p)
}

func (f *eventFeed) next() error {
	data, err := readEvent(f.lines)
	if err != nil {
		return err
	}
	var event struct {
		Error      *json.RawMessage
		Candidates []*struct {
			Content struct {
				Parts []*struct {
					FunctionCall struct{ Args json.RawMessage }
				}
			}
		}
	}
	if err := json.Unmarshal(data, &event); err != nil {
		return fmt.Errorf("the stream has an event that cannot be read: %w", err)
	}
	if event.Error != nil {
		return provider.EventError(data)
	}
	f.arguments = nil
	for i, candidate := range event.Candidates {
		if candidate == nil {
			return errors.New("the stream has a candidate that is null")
		}
		for _, p := range candidate.Content.Parts {
			if p == nil {
				return errors.New("the stream has a part that is null")
			}
			if i == 0 {
				f.arguments = append(f.arguments, p.FunctionCall.Args)
			}
		}
	}
	fmt.Fprintf(&f.unread, "data: %s\n\n", data)
	return nil
}

// readEvent returns the data of the next event that has any, on one line. An error
// that Google writes into the stream as bare JSON counts as an event.
func readEvent(lines *bufio.Reader) (data []byte, err error) {
	bare := false
	for {
		line, err := lines.ReadBytes('\n')
		ended := errors.Is(err, io.EOF)
		if err != nil && !ended {
			return nil, err
		}
		line = bytes.TrimSpace(line)
		bare = bare || bytes.HasPrefix(line, []byte("{"))
		if value, isData := bytes.CutPrefix(line, []byte("data:")); isData || bare {
			data = append(data, value...)
		}
		if len(data) > 0 && (len(line) == 0 || ended) {
			return data, nil
		}
		if ended {
			return nil, io.EOF
		}
	}
}
