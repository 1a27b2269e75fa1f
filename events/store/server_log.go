package store

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
)

// serverLog takes the embedded server's log, which is the only place where it tells of a failed
// start or a failed write.
type serverLog struct {
	logger      *slog.Logger
	fatal       atomic.Pointer[string]
	writeFailed context.CancelCauseFunc
}

func (*serverLog) Noticef(string, ...any) {}
func (*serverLog) Debugf(string, ...any)  {}
func (*serverLog) Tracef(string, ...any)  {}

// Warnf hears mostly of routine matters, such as an index that is out of date after a kill.
func (l *serverLog) Warnf(format string, v ...any) {
	text := fmt.Sprintf(format, v...)
	l.logger.Debug("JetStream warns", "warning", text)
	if strings.Contains(format, "disabling JetStream") {
		l.writeFailed(errors.New(text))
	}
}

func (l *serverLog) Errorf(format string, v ...any) {
	text := fmt.Sprintf(format, v...)
	l.logger.Error("JetStream failed", "error", text)
	if strings.Contains(format, "critical write error") {
		l.writeFailed(errors.New(text))
	}
}

func (l *serverLog) Fatalf(format string, v ...any) { l.fatal.Store(new(fmt.Sprintf(format, v...))) }
