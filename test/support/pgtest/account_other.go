//go:build !unix

package pgtest

import (
	"fmt"
	"syscall"
)

type account struct{}

func serverAccount() (account, error) {
	return account{}, fmt.Errorf("starting a server needs a Unix shell, which %w", errNotInstalled)
}

func (account) own(string) error { return nil }

func (account) attributes() *syscall.SysProcAttr { return nil }
