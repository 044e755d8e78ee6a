package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
)

// machine is the hardware and the versions. What cannot be found out is "unknown", or 0.
type machine struct {
	CPU           string  `json:"cpu"`
	Cores         int     `json:"cores"`
	MemoryGB      float64 `json:"memory_gb"`
	System        string  `json:"system"`
	Go            string  `json:"go"`
	Legion        string  `json:"legion"`
	DBOS          string  `json:"dbos"`
	Pgx           string  `json:"pgx"`
	SQLite        string  `json:"sqlite_driver"`
	Postgres      string  `json:"postgres"`
	SharedBuffers string  `json:"shared_buffers"`
	// OwnServer reports that PostgreSQL was started for this run, on this machine.
	OwnServer bool `json:"own_server"`
}

const unknown = "unknown"

func describeMachine(ctx context.Context, s *server) (machine, error) {
	kibibytes, _ := strconv.ParseFloat(procField("meminfo", "MemTotal"), 64)
	m := machine{
		CPU:       procField("cpuinfo", "model name"),
		Cores:     runtime.GOMAXPROCS(0),
		MemoryGB:  kibibytes * 1024 / 1e9,
		System:    runtime.GOOS + "/" + runtime.GOARCH,
		Go:        runtime.Version(),
		Legion:    revision(ctx),
		DBOS:      versionOf("github.com/dbos-inc/dbos-transact-golang"),
		Pgx:       versionOf("github.com/jackc/pgx/v5"),
		SQLite:    versionOf("modernc.org/sqlite"),
		OwnServer: s.cluster != nil,
	}
	const query = `SELECT current_setting('server_version'), current_setting('shared_buffers')`
	err := s.admin.QueryRowContext(ctx, query).Scan(&m.Postgres, &m.SharedBuffers)
	return m, err
}

func (m machine) String() string {
	where := "the server that was given"
	if m.OwnServer {
		where = "on the same machine"
	}
	hardware := fmt.Sprintf("%s, %d cores, %.0f GB, %s", m.CPU, m.Cores, m.MemoryGB, m.System)
	server := fmt.Sprintf("PostgreSQL %s, %s: fsync and synchronous_commit on, shared_buffers %s",
		m.Postgres, where, m.SharedBuffers)
	versions := fmt.Sprintf("Legion %s, DBOS Transact %s, pgx %s, modernc.org/sqlite %s, %s",
		m.Legion, m.DBOS, m.Pgx, m.SQLite, m.Go)
	return hardware + "\n" + server + "\n" + versions
}

func procField(file, name string) string {
	text, _ := os.ReadFile("/proc/" + file)
	if match := regexp.MustCompile(`(?m)^` + name + `\s*:\s*(.+?)(?: kB)?$`).FindSubmatch(text); match != nil {
		return string(match[1])
	}
	return unknown
}

func revision(ctx context.Context) string {
	out, err := exec.CommandContext(ctx, "git", "describe", "--always", "--dirty").Output()
	if err != nil {
		return unknown
	}
	return strings.TrimSpace(string(out))
}

func versionOf(module string) string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, dep := range info.Deps {
			if dep.Path == module {
				return dep.Version
			}
		}
	}
	return unknown
}
