// Package encoded keeps messages in the form in which a provider is sent them. Each request repeats
// the whole conversation, so without it the cost of a turn would grow with the square of its length.
package encoded

import (
	"bytes"
	"context"
	"hash/maphash"
	"slices"
	"sync"
	"time"

	"github.com/legion-go/legion/agent"
)

// Source is all that an encoding depends on.
type Source struct {
	// Form names the encoder, with any setting that changes what it writes.
	Form string
	agent.Message
	// Tool is the name of the tool, if the message is its result.
	Tool string
}

// Piece is an encoded message. It is shared, and must not be changed.
type Piece interface {
	// Size returns about how many bytes the piece holds.
	Size() int
}

// Cache holds pieces by the content of their source, within a number of bytes. It is safe for concurrent use.
type Cache struct {
	mostBytes int64
	seed      maphash.Seed

	mu      sync.Mutex
	entries map[uint64]*entry
	bytes   int64
	// isAging reports that a call of dropUnused is due.
	isAging bool
}

type entry struct {
	source Source
	piece  Piece
	bytes  int64
	// used reports that the piece was asked for since dropUnused last ran.
	used bool
}

const (
	// entryBytes is what an entry takes besides its text.
	entryBytes = 400
	// keptFor is how long a piece is sure to stay unused before it is dropped for that.
	keptFor = time.Minute
)

// NewCache returns a cache that holds at most so many bytes, the pieces' sources included.
func NewCache(mostBytes int64) *Cache {
	return &Cache{mostBytes: mostBytes, seed: maphash.MakeSeed(), entries: map[uint64]*entry{}}
}

type cacheKey struct{}

// WithCache returns a context under which models use cache.
func WithCache(ctx context.Context, cache *Cache) context.Context {
	return context.WithValue(ctx, cacheKey{}, cache)
}

// withoutRuntime serves the models that a program calls by itself.
var withoutRuntime = NewCache(64 << 20)

// CacheOf returns the cache that a model is to use.
func CacheOf(ctx context.Context) *Cache {
	if cache, ok := ctx.Value(cacheKey{}).(*Cache); ok {
		return cache
	}
	return withoutRuntime
}

// Get returns the piece for a source, and calls encode only if the cache lacks it.
func Get[P Piece](c *Cache, source Source, encode func(Source) P) P {
	key := source.hash(c.seed)
	if piece, found := c.find(key, &source).(P); found {
		return piece
	}
	piece := encode(source)
	size := int64(entryBytes + source.size() + piece.Size())
	c.add(key, &entry{source: source.clone(), piece: piece, bytes: size, used: true})
	return piece
}

func (c *Cache) find(key uint64, source *Source) Piece {
	c.mu.Lock()
	e := c.entries[key]
	if e != nil {
		e.used = true
	}
	c.mu.Unlock()
	if e == nil || !e.source.equals(source) {
		return nil
	}
	return e.piece
}

// add makes room by dropping entries at random. Requests go through their messages in a cycle,
// so once those do not all fit, dropping the least recent would drop each just before its next use.
func (c *Cache) add(key uint64, e *entry) {
	if e.bytes > c.mostBytes/4 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.drop(key)
	for other := range c.entries {
		if c.bytes+e.bytes <= c.mostBytes {
			break
		}
		c.drop(other)
	}
	c.entries[key] = e
	c.bytes += e.bytes
	c.age()
}

func (c *Cache) drop(key uint64) {
	if e := c.entries[key]; e != nil {
		c.bytes -= e.bytes
		delete(c.entries, key)
	}
}

// age has dropUnused run later, unless it is due already or there is nothing to drop.
func (c *Cache) age() {
	if !c.isAging && len(c.entries) > 0 {
		c.isAging = true
		time.AfterFunc(keptFor, c.dropUnused)
	}
}

func (c *Cache) dropUnused() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key, e := range c.entries {
		if !e.used {
			c.drop(key)
		}
		e.used = false
	}
	c.isAging = false
	c.age()
}

// hash covers what is likely to tell two sources apart. [Source.equals] has the last word.
func (s *Source) hash(seed maphash.Seed) uint64 {
	var h maphash.Hash
	h.SetSeed(seed)
	h.WriteString(s.Form)
	h.WriteString(string(s.Role))
	// Each request asks for every message, so of a long text only the length and both ends are read.
	const end = 256
	maphash.WriteComparable(&h, len(s.Content))
	h.WriteString(s.Content[:min(end, len(s.Content))])
	h.WriteString(s.Content[max(len(s.Content)-end, 0):])
	h.WriteString(s.ToolCallID)
	h.Write(s.Opaque)
	for _, call := range s.ToolCalls {
		h.WriteString(call.ID)
		h.WriteString(call.Arguments)
	}
	for _, image := range s.Images {
		h.WriteString(image.URL)
		h.Write(image.Data)
	}
	for _, file := range s.Files {
		h.Write(file.Data)
	}
	return h.Sum64()
}

func (s *Source) equals(other *Source) bool {
	sameImage := func(a, b agent.Image) bool {
		return a.MediaType == b.MediaType && a.URL == b.URL && bytes.Equal(a.Data, b.Data)
	}
	sameFile := func(a, b agent.File) bool {
		return a.Name == b.Name && a.MediaType == b.MediaType && bytes.Equal(a.Data, b.Data)
	}
	return s.Form == other.Form && s.Tool == other.Tool && s.Role == other.Role &&
		s.ToolCallID == other.ToolCallID && s.IsError == other.IsError && s.Truncated == other.Truncated &&
		s.Content == other.Content && bytes.Equal(s.Opaque, other.Opaque) &&
		slices.Equal(s.ToolCalls, other.ToolCalls) &&
		slices.EqualFunc(s.Images, other.Images, sameImage) &&
		slices.EqualFunc(s.Files, other.Files, sameFile)
}

// clone returns a copy that stays as it is if the caller uses its slices again.
func (s Source) clone() Source {
	s.Opaque = slices.Clone(s.Opaque)
	s.ToolCalls = slices.Clone(s.ToolCalls)
	s.Images = slices.Clone(s.Images)
	for i := range s.Images {
		s.Images[i].Data = slices.Clone(s.Images[i].Data)
	}
	s.Files = slices.Clone(s.Files)
	for i := range s.Files {
		s.Files[i].Data = slices.Clone(s.Files[i].Data)
	}
	return s
}

func (s *Source) size() int {
	size := len(s.Content) + len(s.Opaque)
	for _, call := range s.ToolCalls {
		size += len(call.ID) + len(call.Name) + len(call.Arguments)
	}
	for _, image := range s.Images {
		size += len(image.URL) + len(image.Data)
	}
	for _, file := range s.Files {
		size += len(file.Name) + len(file.Data)
	}
	return size
}
