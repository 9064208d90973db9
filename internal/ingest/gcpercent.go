package ingest

import (
	"runtime/debug"
	"sync"
)

// parsingGCPercent is the GOGC value while a dataset is parsed. At the default of 100, the parser's garbage would grow as
// large as the rows themselves.
const parsingGCPercent = 50

// gcOverride is global because GOGC is: concurrent readers share one override.
var gcOverride struct {
	sync.Mutex
	readerCount     int
	originalPercent int
}

// lowerGCPercent sets GOGC to parsingGCPercent until every caller has called its restore function, in any order.
func lowerGCPercent() (restore func()) {
	gcOverride.Lock()
	defer gcOverride.Unlock()
	if gcOverride.readerCount == 0 {
		gcOverride.originalPercent = debug.SetGCPercent(parsingGCPercent)
	}
	gcOverride.readerCount++
	return func() {
		gcOverride.Lock()
		defer gcOverride.Unlock()
		gcOverride.readerCount--
		if gcOverride.readerCount == 0 {
			debug.SetGCPercent(gcOverride.originalPercent)
		}
	}
}
