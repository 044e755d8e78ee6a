package sqlite

import (
	"path/filepath"
	"testing"

	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/store/storetest"
)

func TestStore(t *testing.T) {
	storetest.Run(t, func(t *testing.T) store.Store { return New(filepath.Join(t.TempDir(), "legion.db")) })
}
