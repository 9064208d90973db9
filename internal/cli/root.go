// Package cli implements the isosweep command line, with one file for each command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/settings"
	"github.com/isosweep/isosweep/internal/build"
	"github.com/isosweep/isosweep/internal/home"
	"github.com/isosweep/isosweep/worker"
)

const (
	exitFailed      = 1
	exitBadInput    = 2
	exitInterrupted = 130
	// exitBrokenPipe is the exit code that a shell reports for a process that SIGPIPE ended.
	exitBrokenPipe = 141
)

// exitCode is an error that sets the exit code and prints nothing, for a command that has printed its own outcome.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprint("exit status ", int(c)) }

// asInputError wraps err in a config.InputError, which gives the exit code exitBadInput. It returns nil for nil.
func asInputError(err error) error {
	if err == nil {
		return nil
	}
	return config.BadInput("%w", err)
}

// app holds the state that commands share.
type app struct {
	// stdout escapes control characters. dataStdout is the same stream for rows of data; see newDataWriter.
	stdout, dataStdout io.Writer
	console            *console
	settings           settings.Settings
	log                *zap.Logger
	// jsonOutput is the value of --json.
	jsonOutput bool
	// interruptedOnSharedServer is true if run was interrupted while another process's embedded server ran its study.
	interruptedOnSharedServer bool
	// monitor is nil unless the command serves metrics.
	monitor *worker.Monitor
}

// Main runs one command and returns its exit code.
func Main(args []string, stdout, stderr io.Writer) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second interrupt kills the process, once stop has restored the default handler. The delay is for timeout(1),
	// which sends one signal twice, to the process and to its group.
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })

	// With a handler for SIGPIPE, a write to a closed pipe fails and the command can still write its files.
	// Child processes would inherit signal.Ignore.
	brokenPipes := make(chan os.Signal, 1)
	signal.Notify(brokenPipes, syscall.SIGPIPE)
	defer signal.Stop(brokenPipes)

	a := &app{stdout: &escapingWriter{out: stdout}, dataStdout: newDataWriter(stdout), console: newConsole(stderr)}
	root := a.newRootCommand()
	argsValid := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()); err != nil {
			return err
		}
		argsValid = true
		return a.configure(cmd)
	}
	root.SetArgs(args)
	root.SetOut(a.stdout)
	root.SetErr(a.console)
	cmd, err := root.ExecuteContextC(ctx)
	a.console.setLiveLines(nil)
	if code, isExitCode := errors.AsType[exitCode](err); isExitCode || err == nil {
		return int(code)
	}
	if ctx.Err() != nil {
		return exitInterrupted
	}
	if isBrokenPipe(err) {
		return exitBrokenPipe
	}
	a.console.printf("isosweep: %v", err)
	if !argsValid {
		a.console.printf("Usage: %s; see \"%s --help\".", cmd.UseLine(), cmd.CommandPath())
	}
	if _, isInputError := errors.AsType[config.InputError](err); isInputError || !argsValid {
		return exitBadInput
	}
	return exitFailed
}

// isBrokenPipe reports whether err says that the reader of standard output has exited, as head does.
func isBrokenPipe(err error) bool {
	pathErr, ok := errors.AsType[*fs.PathError](err)
	return ok && pathErr.Path == os.Stdout.Name() && errors.Is(pathErr, syscall.EPIPE)
}

const rootHelp = `Resumable hyperparameter sweeps of isometric representation learning.

isosweep fits dimensionality reduction methods to a dataset, and scores their embeddings. Its main method is IRAE, the
isometrically regularized autoencoder, whose latent distances follow a chosen metric on the data. Its baselines include
the plain and the variational autoencoder (AE, VAE), principal component analysis (PCA) and uniform manifold
approximation and projection (UMAP).

Terms:
  study      a YAML file that names a dataset, methods and their parameters; "isosweep init" writes one
  trial      one method with one set of parameters and one seed
  embedding  the low-dimensional coordinates that a model gives a row
  store      the directory or S3 bucket that holds all results, which later studies reuse
  worker     a process that runs trials, one in each of its slots
  Temporal   the workflow server that schedules the work; by default it is embedded in this process`

func (a *app) newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "isosweep",
		Short:         "Resumable hyperparameter sweeps of isometric representation learning",
		Long:          rootHelp,
		Version:       build.GetVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	flags := root.PersistentFlags()
	flags.String("home", "", "`directory` for all local state (default ~/.isosweep)")
	flags.String("settings", "", "settings `file` (default settings.yaml in the --home directory)")
	flags.String("temporal-address", "", "`host:port` of a Temporal server (default: one embedded in this process)")
	flags.String("store-endpoint", "", "`URL` of a MinIO or S3 server (default: a store in the --home directory)")
	flags.String("store-bucket", "", "`name` of the bucket on that server (default isosweep)")
	flags.String("log-level", "", "`level` of the logs on standard error: debug, info, warn or error")
	root.AddCommand(
		a.newInitCommand(), a.newPlanCommand(), a.newRunCommand(), a.newStatusCommand(), a.newLogsCommand(), a.newCancelCommand(),
		a.newResultsCommand(), a.newReportCommand(), a.newArtifactsCommand(),
		a.newExportCommand(), a.newEmbedCommand(), a.newDecodeCommand(), a.newGeodesicCommand(),
		a.newWorkerCommand(), a.newServeCommand(), a.newDoctorCommand(), a.newSchemaCommand(), a.newVersionCommand(),
	)
	a.addCompletions(root)
	return root
}

// addWorkerFlags adds the settings of a command that trains or estimates training time.
func addWorkerFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.String("slots", "", "`number` of trials that train at a time (default: cores / threads)")
	flags.String("threads", "", "`number` of threads for each trial (default 1)")
	flags.String("device", "", "`device` to compute on: auto, cpu, cuda, cuda:N or a list such as cuda:0,1 (default auto)")
	flags.String("checkpoint-interval", "", "`duration` between checkpoints, which limits the training lost in a crash (default 30s)")
}

// addCommandFlags adds the settings of a process that can run the commands of other processes' studies.
func addCommandFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Bool("allow-commands", false, "run the commands of submitted studies, with all the rights of this account")
	flags.String("labels", "", "`list` of labels, such as pytorch,bigmem, that this worker offers to a command's key requires")
}

// configure loads the settings, creates the logger, and secures the home directory if cmd uses it.
func (a *app) configure(cmd *cobra.Command) (err error) {
	a.settings, err = settings.Load(cmd.Flags())
	if err != nil {
		return err
	}
	if a.settings.LogLevel == "" && cmd.Name() == "worker" {
		a.settings.LogLevel = "info"
	}
	a.log = newLogger(a.console, a.settings.LogLevel)
	for _, name := range a.settings.UnknownVariables {
		a.console.warnf("%s is not a setting, and is ignored", name)
	}
	if needsHome(cmd) {
		return a.secureHome()
	}
	return nil
}

// needsHome reports whether cmd always uses isosweep's home directory. embed, decode and geodesic use it only for a model
// in the store.
func needsHome(cmd *cobra.Command) bool {
	for cmd.HasParent() && cmd.Parent().HasParent() {
		cmd = cmd.Parent()
	}
	withoutHome := []string{"init", "embed", "decode", "geodesic", "schema", "version", "help", "completion", cobra.ShellCompRequestCmd}
	return !slices.Contains(withoutHome, cmd.Name())
}

// secureHome makes the home private, or returns an error if another account controls it.
func (a *app) secureHome() error {
	restricted, err := home.MakePrivate(a.settings)
	for _, directory := range restricted {
		a.console.warnf("other accounts had access to %s; now only yours has", directory)
	}
	return err
}

func (a *app) warnIfNoSIMD() {
	if !build.SIMD {
		a.console.warnf("this binary was built without SIMD, so training is about 25 times slower; " +
			"rebuild it with \"make build\" or \"make install\", which set GOEXPERIMENT=simd")
	}
}
