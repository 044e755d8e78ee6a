package config

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	doc "github.com/legion-go/legion/config/internal/document"
	"github.com/legion-go/legion/internal/encryption"
	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/store/memory"
	"github.com/legion-go/legion/store/postgres"
	"github.com/legion-go/legion/store/sqlite"
)

const storeVariable = "LEGION_STORE"

// store returns the runtime's own store, from the first source that names one.
func (b *builder) store() store.Store {
	k := b.keys.Store.locationKeys
	url := b.options.Store
	source := "the store URL"
	if url == "" && !b.onlyChecking() {
		var set bool
		url, set = b.Lookup(storeVariable)
		source = storeVariable
		if set && strings.TrimSpace(url) == "" {
			// Most likely a secret is missing. Another store would take messages that the right one never sees.
			b.Fail(doc.At{Path: source}, "it is set but empty: give it a store's URL, or unset it")
			return memory.New()
		}
	}
	switch {
	case url != "" && b.onlyChecking():
		return memory.New()
	case url != "":
		return b.storeAt(doc.At{Path: source}, url, k.Schema, absolute)
	case k.URL.Given():
		return b.writtenStore(k)
	}
	return sqlite.New(b.resolvePath("legion.db"))
}

// encryptionKeys returns them only if they are all known and valid.
func (b *builder) encryptionKeys() []string {
	k := b.keys.Store.EncryptionKeys
	allKnown := b.Watch()
	keys := doc.Strings(b.Reader, k)
	if k.Given() && len(k.Items) == 0 && !k.Broken {
		b.Fail(k.At, "it is empty: give a key, or remove it to store plain text")
	}
	if !allKnown() {
		return nil
	}
	if _, err := encryption.Parse(keys); err != nil {
		b.check(k.At, err)
		return nil
	}
	return keys
}

func (b *builder) writtenStore(k locationKeys) store.Store {
	url, known := k.URL.Lookup(b.Reader)
	if !known {
		return memory.New()
	}
	if scheme, _ := splitScheme(url); k.URL.Literal() && (scheme == "sqlite" || scheme == "memory") {
		b.refuse("only a PostgreSQL store has a schema: remove the key", k.Schema.At)
	}
	return b.storeAt(k.URL.At, url, k.Schema, b.resolvePath)
}

// storeAt returns the store at url. For a wrong URL it returns a memory store, so that no other mistake follows.
// No message shows the URL, since in a malformed one any part may be a password.
func (b *builder) storeAt(at doc.At, url string, schema doc.Text, resolve func(path string) string) store.Store {
	const forms = "write sqlite:PATH, memory: or postgres://USER:PASSWORD@HOST/DATABASE"
	var s store.Store
	var err error
	switch scheme, rest := splitScheme(url); {
	case strings.TrimSpace(url) == "":
		err = errors.New("it is empty: " + forms)
	case inQuotes.MatchString(url):
		err = errors.New("it is still in its quotes: remove them. Docker's --env-file, for one, keeps quotes")
	case scheme == "memory" && rest == "":
		s = memory.New()
	case scheme == "memory":
		err = errors.New(`the memory store takes no name or option: write "memory:"`)
	case scheme == "sqlite":
		s = sqlite.New(resolve(rest))
		err = checkSQLitePath(rest)
	case scheme == "postgres" || scheme == "postgresql":
		s, err = postgresStore(rest, schema.Get(b.Reader))
	case strings.HasPrefix(rest, "//"):
		err = fmt.Errorf("unknown kind of store %q: %s", scheme, forms)
	default:
		err = fmt.Errorf("it does not begin with a kind of store: %s. A file needs sqlite: before its path", forms)
	}
	if err != nil {
		b.check(at, err)
		return memory.New()
	}
	return s
}

var (
	schemePattern = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+]{0,31}:`)
	inQuotes      = regexp.MustCompile(`^\s*["']`)
)

func splitScheme(url string) (scheme, rest string) {
	url = strings.TrimSpace(url)
	prefix := schemePattern.FindString(url)
	if prefix == "" {
		return "", ""
	}
	return strings.ToLower(strings.TrimSuffix(prefix, ":")), strings.TrimSpace(url[len(prefix):])
}

func checkSQLitePath(path string) error {
	switch {
	case path == "":
		return errors.New("the path is missing: write sqlite:legion.db")
	case strings.HasPrefix(path, "//"):
		return errors.New("sqlite:// does not say whether the path is relative: " +
			"write sqlite:legion.db or sqlite:/var/lib/legion.db")
	case path == ":memory:":
		return errors.New(`for a store in memory, write "memory:"`)
	case strings.HasPrefix(path, "~"):
		return errors.New("no shell expands the ~: write the whole path, or ${HOME}")
	case strings.HasPrefix(path, "file:") || strings.Contains(path, "?"):
		return errors.New("sqlite: takes a plain path, with no file: before it and no ? after it")
	}
	return nil
}

func postgresStore(rest, schema string) (store.Store, error) {
	if !strings.HasPrefix(rest, "//") {
		return nil, errors.New("the // is missing: write postgres://USER:PASSWORD@HOST/DATABASE")
	}
	return postgres.FromURL("postgres:"+rest, postgres.Schema(schema))
}
