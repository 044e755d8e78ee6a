package exampletest

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"sync"
	"testing"
)

// Servers are some processes of an example that serve HTTP from one folder.
type Servers struct {
	t         *testing.T
	dir       string
	each      func(server int, line string)
	processes []*Process

	mu sync.Mutex
	// urls has "" for a process that is being replaced.
	urls []string
}

// Serve starts so many servers. It calls each, from several goroutines, with every line that they go on to print.
func Serve(t *testing.T, dir string, count int, each func(server int, line string)) *Servers {
	t.Helper()
	s := &Servers{t: t, dir: dir, each: each, processes: make([]*Process, count), urls: make([]string, count)}
	for n := range count {
		s.start(n)
	}
	return s
}

var address = regexp.MustCompile(`127\.0\.0\.1:\d+`)

func (s *Servers) start(n int) {
	s.t.Helper()
	p := Start(s.t, s.dir, "serve", "--listen", "127.0.0.1:0")
	s.processes[n] = p
	s.setURL(n, "http://"+address.FindString(p.Await("listening")))
	p.Follow(func(line string) { s.each(n, line) })
}

func (s *Servers) setURL(n int, url string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.urls[n] = url
}

// Replace kills one of two or more servers with SIGKILL, and starts another in its place.
func (s *Servers) Replace(n int) {
	s.t.Helper()
	// Once its port is free, a server of another test may get it, and would answer in its name.
	s.setURL(n, "")
	s.processes[n].Kill()
	s.start(n)
}

// URL returns that of any server that is running.
func (s *Servers) URL() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	running := slices.DeleteFunc(slices.Clone(s.urls), func(url string) bool { return url == "" })
	return running[rand.IntN(len(running))]
}
