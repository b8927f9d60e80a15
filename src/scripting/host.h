/* What dwell does for an interpreter: it answers the questions of the support modules. */
#pragma once

#include "analysis/counters/counters.h"
#include "scripting/language.h"
#include "scripting/values.h"

struct host {
	struct script_host contract;
	const struct language *language;
	struct sample_values values; /* not the handler's own, which a question must not disturb */
	/* Whichever is being handled; the other is NULL. */
	const struct script_sample *subject;
	const struct counter_row *counter;

	struct source_code *source_code;
	struct script_value source[3];
	struct arena arena;
	VEC(struct script_value) field_names;
	VEC(struct tp_printer *) printers; /* which own those names */
};

void host_init(struct host *host, const struct session *session, const struct language *language,
	       const char *support_folder);
void host_free(struct host *host);

/* If the reader of standard output went away, sends the rest to nowhere and returns true. */
bool output_is_closed(void);
/* Likewise whatever the cause, so that an interpreter does not complain again as it ends. */
void discard_output(void);
