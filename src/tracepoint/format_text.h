/* Reading the text of a tracefs `format` file. */
#pragma once

#include "base/arena.h"
#include "tracepoint/format.h"

/* What the text leaves unsaid. */
struct tp_machine {
	uint32_t long_size;
	bool swap;
};

/*
 * Fills all but `system` and `catalog`, from `arena`. False if the text is damaged or has no ID;
 * the fields are there even without an ID.
 */
bool tp_format_parse(struct arena *arena, struct bytes text, struct tp_machine machine,
		     struct tp_format *format);
