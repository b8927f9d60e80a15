/* The vDSO that the running kernel gives to 32-bit x86 processes. */
#pragma once

#include "base/cursor.h"

/* Its name among build ids, as perf has it. Its mapping is called "[vdso]" too. */
#define COMPAT_VDSO_NAME "[vdso32]"

/* Empty on other architectures, or if the kernel will not map it. The first call forks. */
struct bytes compat_vdso(void);
