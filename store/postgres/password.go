package postgres

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// A special character can end a password early. The rest is then taken for a host, a database or an
// option, which errors and logs show. None of the errors in this file quotes anything.

var (
	errInvalidURL = errors.New("the PostgreSQL URL is not valid: write " +
		"postgres://USER:PASSWORD@HOST:PORT/DATABASE, percent-encode special characters, " +
		"and check the options after ? and the files that they name")
	errStrayAt = errors.New("the user or password holds a /, ?, # or @, or an @ comes after the host: " +
		"write them as %2F, %3F, %23 and %40")
	errStrayPassword = errors.New("a password is where the host, user or database should be: " +
		"look for an empty value before it, or a missing ? or space")
	errRefusedOption = errors.New("the server refuses an option of the connection, which is not shown " +
		"since it may be part of the password: check the options, and quote or percent-encode the password")
)

var (
	// strayAt matches a URL with an @ that is not clearly the one between the password and the host.
	strayAt = regexp.MustCompile(`(?s)^postgres(ql)?://.*[/?#@].*@`)
	// holdsPassword matches a password option, and a URL with a password.
	holdsPassword = regexp.MustCompile(`(?i)password\s*=|://.*@`)
	// unquotedOption matches a password that is given as an option, and so ends at a space or an &.
	unquotedOption = regexp.MustCompile(`password\s*=\s*[^'\s]`)
)

// misreading returns why the host, user or database of config may hold a part of the password, or nil.
func misreading(config *pgx.ConnConfig) error {
	if strayAt.MatchString(config.ConnString()) {
		return errStrayAt
	}
	names := []string{config.Host, config.User, config.Database}
	for option := range config.RuntimeParams {
		names = append(names, option)
	}
	if slices.ContainsFunc(names, holdsPassword.MatchString) {
		return errStrayPassword
	}
	return nil
}

// withoutPassword replaces a failure to connect whose text may hold a part of the password.
func withoutPassword(config *pgx.ConnConfig, err error) error {
	if _, connecting := errors.AsType[*pgconn.ConnectError](err); !connecting {
		return err
	}
	if cause := misreading(config); cause != nil {
		return fmt.Errorf("cannot connect, perhaps because %w", cause)
	}
	refusal, fromServer := errors.AsType[*pgconn.PgError](err)
	if fromServer && refusesOption(refusal) && unquotedOption.MatchString(config.ConnString()) {
		return errRefusedOption
	}
	return err
}

// refusesOption reports an unknown name, a bad value, a fixed setting, or a pooler's refusal of any of them.
func refusesOption(e *pgconn.PgError) bool {
	fromPooler := e.Code == protocolViolation && strings.Contains(e.Message, "startup parameter")
	return fromPooler || inClass(e, "42", "22", "55P02")
}
