package testenv

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// Installation is a binary built from this repository, and the collections that it installed.
type Installation struct {
	Binary      string
	Collections string
}

// InstallationIn returns the paths that Install writes in dir.
func InstallationIn(dir string) Installation {
	return Installation{Binary: filepath.Join(dir, "kubeplay"), Collections: filepath.Join(dir, "collections")}
}

// Install builds the binary into dir, with the race detector if asked, and runs `install --drop-in` there.
func Install(ctx context.Context, dir string, race bool) (Installation, error) {
	built := InstallationIn(dir)

	cgo := "CGO_ENABLED=0"
	args := []string{"build", "-ldflags=-s -w", "-o", built.Binary}
	if race {
		// These are the flags of scripts/test, so the packages that it compiled are reused from the build cache.
		cgo = "CGO_ENABLED=1"
		args = append(args, "-race", "-gcflags=all=-l -dwarf=false")
	}
	build := exec.CommandContext(ctx, "go", append(args, "./cmd/kubeplay")...)
	build.Dir = Root()
	build.Env = append(os.Environ(), cgo)
	if output, err := build.CombinedOutput(); err != nil {
		return Installation{}, fmt.Errorf("building kubeplay: %w\n%s", err, output)
	}

	install := exec.CommandContext(ctx, built.Binary, "install", "--drop-in", "--collections-path", built.Collections)
	install.Env = []string{"HOME=" + dir}
	if output, err := install.CombinedOutput(); err != nil {
		return Installation{}, fmt.Errorf("installing kubeplay: %w\n%s", err, output)
	}
	return built, nil
}
