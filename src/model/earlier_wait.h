/* The sample with which a thread began to wait, before this file of a series began. */
#pragma once

#include "format/header.h"
#include "model/resolver.h"

/* Unwraps it from `side`, with its stack. False for any other record. */
bool earlier_wait_sample(struct resolver *resolver, const struct header *header,
			 const struct sample *side, struct sample *sample);
