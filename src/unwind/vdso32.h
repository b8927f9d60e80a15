/*
 * The vDSO of 32-bit x86 processes, where its code is not at hand: see compat_vdso().
 * The frames that the kernel's ABI fixes are known by their shape, and the rest keep frame
 * pointers.
 */
#pragma once

#include "unwind/walk.h"

/* A rule that fits the walk's registers and stack: exact if one is known, or else a guess. */
const struct rule *vdso32_rule(struct walk *walk, struct rule_draft *draft);
