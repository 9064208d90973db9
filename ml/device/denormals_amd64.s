#include "textflag.h"

// func getFloatControl() uint32
TEXT ·getFloatControl(SB), NOSPLIT, $0-4
	STMXCSR ret+0(FP)
	RET

// func setFloatControl(control uint32)
TEXT ·setFloatControl(SB), NOSPLIT, $0-4
	LDMXCSR control+0(FP)
	RET
