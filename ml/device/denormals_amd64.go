package device

import "runtime"

// flushDenormalsMask holds the flush-to-zero and denormals-are-zero bits of the MXCSR register.
const flushDenormalsMask = 1<<15 | 1<<6

func getFloatControl() uint32
func setFloatControl(control uint32)

// FlushDenormals makes the calling goroutine treat denormal values (below about 1e-38) as 0 until restore is called.
// Late in training, Adam's moments of dead units and the derivatives of saturated units become denormal, which is slow on
// many x86 processors. It does nothing unless d is a one-thread CPU: the mode is per thread, so with several threads the
// result would depend on scheduling.
func (d *Device) FlushDenormals() (restore func()) {
	if d.Kind != "cpu" || d.Threads != 1 {
		return func() {}
	}
	runtime.LockOSThread()
	previousControl := getFloatControl()
	setFloatControl(previousControl | flushDenormalsMask)
	return func() {
		setFloatControl(previousControl)
		runtime.UnlockOSThread()
	}
}
