/* The vDSO that the running kernel gives to 32-bit x86 processes. */
#pragma once

/* Its name among build ids, as perf has it. Its mapping is called "[vdso]" too. */
#define COMPAT_VDSO_NAME "[vdso32]"

/* A copy, made by a fork. -1 on other architectures, or if the kernel will not map it. */
int compat_vdso_open(void);
