/* Values as Perl's scalars. */
#pragma once

#include "scripting/engine.h"

#define PERL_NO_GET_CONTEXT
#include <EXTERN.h>
#include <perl.h>

/* Sets a scalar that has no magic, and that nothing else refers to. */
void scalar_set(pTHX_ struct script_host *host, SV *scalar, const struct script_value *value);
SV *scalar_new(pTHX_ struct script_host *host, const struct script_value *value);

/* Whether the scalar of an earlier call is ours alone, and plain enough to be set again. */
static inline bool scalar_is_ours(const SV *scalar)
{
	return SvREFCNT(scalar) == 1 && SvTYPE(scalar) <= SVt_PVNV &&
	       !(SvFLAGS(scalar) & (SVf_READONLY | SVf_PROTECT));
}
