//go:build unix

package config_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/legion-go/legion/config"
)

func TestBuildFindsEachProgram(t *testing.T) {
	for keys, want := range map[string]string{
		"command: [./run.sh]":             "",
		"command: [../run.sh], dir: sub":  "",
		"command: [sh]":                   "",
		"command: [./rnu.sh]":             "3: tools.t.command: the program does not exist",
		"command: [./run.sh], dir: sub":   "3: tools.t.command: the program does not exist",
		"command: [run.sh]":               "3: tools.t.command: the program is not on PATH",
		"command: [./legion.yaml]":        "3: tools.t.command: the program is not an executable file",
		"command: [./sub]":                "3: tools.t.command: the program is not an executable file",
		"command: [sh], dir: bus":         "3: tools.t.dir: there is no such folder",
		"mcp: {command: [./rnu.sh]}":      "3: tools.t.mcp.command: the program does not exist",
		"mcp: {command: [./legion.yaml]}": "3: tools.t.mcp.command: the program is not an executable file",
	} {
		t.Run(keys, func(t *testing.T) {
			path := write(t,
				local+"agents: {a: {model: 'local:m', tools: [t]}, b: {model: 'local:m'}}\ntools: {t: {"+keys+"}}")
			must(t, os.WriteFile(filepath.Join(filepath.Dir(path), "run.sh"), []byte("#!/bin/sh\n"), 0o700))
			must(t, os.Mkdir(filepath.Join(filepath.Dir(path), "sub"), 0o700))
			file := loadPath(t, path, config.Options{})
			_, err := file.Build(t.Context(), "b")
			must(t, err)
			_, err = file.Build(t.Context(), "a")
			if want == "" {
				must(t, err)
			} else {
				wantMistakes(t, err, want)
			}
		})
	}
}
