/*
 * A pass learns that it needs a file from a server only when it gets there. So once a server proves
 * slow, a scout reads the recording ahead of it, and starts every download that it will want.
 */
#pragma once

#include "pipeline/pipeline.h"
#include "pipeline/reader.h"

struct scouts;

/* Sets `symbols->servers`. NULL if there are none. The reader must outlive the scouts. */
struct scouts *scouts_new(const struct pipeline_options *options, const struct batch_reader *reader,
			  struct symbol_options *symbols);
/* Frees the servers too. Takes NULL. */
void scouts_free(struct scouts *scouts);
