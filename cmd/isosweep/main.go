// Isosweep runs resumable sweeps of isometric representation learning.
package main

import (
	"os"

	"github.com/isosweep/isosweep/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr)) }
