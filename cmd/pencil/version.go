package main

import (
	"fmt"
	"runtime"

	"github.com/pencil-scheduling/pencil/internal/base/version"
)

type versionCmd struct{}

func (versionCmd) Run() error {
	_, err := fmt.Printf("pencil %s (%s, %s/%s)\n", version.String(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return err
}
