/*
 * What the parts of a `script` line are printed from: a plan for each event, which is fixed before
 * the pass, and a cache for each worker, which never changes the text. Scripts get some parts too.
 */
#pragma once

#include "analysis/profile/facts.h"
#include "model/choices.h"
#include "view/script/script.h"

/* How one event's lines look, decided once. */
struct line_plan {
	uint64_t fields;
	bool shows_stack;
	bool has_rare_fields;
	bool trace_needs_symbols;
	struct outbuf name; /* padded, with its colon */
	struct tp_printer *trace;
	const struct choices *stack_stops; /* or NULL */
};

enum {
	SHORT_TEXT = 48,
	CACHED_THREADS = 256,
	FRAME_STYLES = 64
};

struct thread_text {
	const char *comm;
	int32_t pid, tid;
	uint32_t style, size;
	char text[SHORT_TEXT];
};

struct text_span {
	size_t start, size;
};

/* One worker's text that is the same from line to line. */
struct line_cache {
	struct thread_text threads[CACHED_THREADS];
	VEC(struct text_span) frames[FRAME_STYLES]; /* by frame index, into `frame_texts` */
	struct outbuf frame_texts;
	uint64_t millisecond; /* that `time` shows, in nanoseconds */
	char time[2 * NUMBER_ROOM];
	size_t time_size;
	uint64_t date_second;
	struct outbuf date;
};

/* What a line takes from those before it. With any of it in use, lines are printed serially. */
struct line_history {
	uint64_t first_time, previous_time;
	size_t widest_data_source;
	struct source_code *source_code;
	struct fact_reader *cgroups; /* or NULL */
};

struct script_line {
	const struct session *session;
	const struct script_options *options;
	const struct line_plan *plan;
	struct line_cache *cache;
	struct line_history *history;
	struct resolver *resolver;
	struct outbuf *out;
};

void line_cache_free(struct line_cache *cache);

/* Thread, CPU and time. */
void print_line_start(const struct script_line *line, const struct sample *sample);
/* The sample's whole line, and its stack. */
void print_sample(const struct script_line *line, const struct sample *sample);
void print_side_record(const struct script_line *line, const struct sample *sample);

/* "main+0x1c" or "[unknown]" */
void out_symbol(struct outbuf *out, const struct frame *frame, bool with_offset);
/* "(/usr/bin/ls)", or with dsoff "(/usr/bin/ls+0x4a10)" */
void out_binary(const struct script_line *line, const struct frame *frame, struct outbuf *out);
/* The symbol, file and source line that follow an address, as far as `fields` has them. */
void out_location(const struct script_line *line, const struct frame *frame, uint64_t fields,
		  struct outbuf *out);

void out_registers(struct outbuf *out, enum arch arch, const struct register_dump *dump,
		   uint64_t mask);

/* The fields that come between the tracepoint's text and the ip, and those after the ip. */
void print_fields_before_ip(const struct script_line *line, const struct sample *sample,
			    const struct sample_details *details);
void print_fields_after_ip(const struct script_line *line, const struct sample *sample,
			   const struct sample_details *details);
