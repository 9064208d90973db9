package cli

import (
	"cmp"
	"io"
	"time"

	"go.temporal.io/sdk/log"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/isosweep/isosweep/internal/temporalserver"
)

// newLogger returns a logger that writes to out. level has been validated by settings.Load; "" means "warn".
func newLogger(out io.Writer, level string) *zap.Logger {
	threshold, _ := zapcore.ParseLevel(cmp.Or(level, "warn"))
	encoder := zapcore.NewConsoleEncoder(zap.NewDevelopmentEncoderConfig())
	return zap.New(zapcore.NewCore(encoder, zapcore.AddSync(out), threshold), zap.ErrorOutput(zapcore.AddSync(out)))
}

// newLibraryLogger returns a logger for Temporal's server or SDK, which drops messages below minLevel unless the log level
// is debug. Temporal logs routine retries and shutdowns as errors, and a study's status reports the errors that matter.
func (a *app) newLibraryLogger(name string, minLevel zapcore.Level) *zap.Logger {
	if a.log.Level() == zapcore.DebugLevel {
		minLevel = zapcore.InfoLevel
	}
	return a.log.Named(name).WithOptions(zap.IncreaseLevel(max(minLevel, a.log.Level())))
}

func (a *app) newServerLogger() *zap.Logger { return a.newLibraryLogger("server", zapcore.FatalLevel) }

// newSDKLogger returns the logger for a Temporal client. Unless the log level is debug, it prints each message at most 3
// times in 30 s, since during an outage every poller and heartbeat logs several times a second.
func (a *app) newSDKLogger(minLevel zapcore.Level) log.Logger {
	logger := a.newLibraryLogger("temporal", minLevel)
	if a.log.Level() != zapcore.DebugLevel {
		logger = logger.WithOptions(zap.WrapCore(func(core zapcore.Core) zapcore.Core {
			return zapcore.NewSamplerWithOptions(core, 30*time.Second, 3 /* first */, 0 /* thereafter */)
		}))
	}
	return temporalserver.NewSDKLogger(logger)
}
