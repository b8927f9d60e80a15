/* The fields of nearly every line. This is the hot path of `script`. */
#include "view/script/line.h"

#include <stdio.h>

#include "view/header/header_text.h"
#include "view/script/source_code.h"

enum {
	COMM_WIDTH = 16,
	SHORT_COMM_WIDTH = 8,
	ADDRESS_WIDTH = 16,
	PERIOD_WIDTH = 10,
	SECONDS_WIDTH = 5,
	MISC_WIDTH = 6
};

/* Room for every number of a line's start, and for copying whole blocks past their text. */
enum {
	START_ROOM = SHORT_TEXT + 4 * NUMBER_ROOM
};

void line_cache_free(struct line_cache *cache)
{
	for (size_t i = 0; i < FRAME_STYLES; i++)
		vec_free(&cache->frames[i]);
	outbuf_free(&cache->frame_texts);
	outbuf_free(&cache->date);
}

static inline char *put_spaces(char *to, ptrdiff_t count)
{
	memset(to, ' ', ADDRESS_WIDTH);
	return to + MAX(count, 0);
}

static inline char *put_padded(char *to, uint64_t value, int width)
{
	return put_unsigned(put_spaces(to, width - decimal_length(value)), value);
}

static inline void out_address(struct outbuf *out, char before, uint64_t address)
{
	char *to = out_reserve(out, 1 + ADDRESS_WIDTH + NUMBER_ROOM);

	*to++ = before;
	out_commit(out, put_hex(put_spaces(to, __builtin_clzll(address | 1) / 4), address));
}

static NEVER_INLINE void print_new_thread(const struct script_line *line,
					  const struct sample *sample, struct thread_text *cached,
					  uint32_t style)
{
	const struct record *record = &sample->record;
	uint64_t fields = line->plan->fields;
	struct outbuf *out = line->out;
	size_t start = out->size;

	if (fields & FIELD_COMM && line->options->latency_layout) {
		autofree char *cut = xstrndup(sample->comm, SHORT_COMM_WIDTH);

		out_name(out, cut);
		out_pad(out, start, SHORT_COMM_WIDTH);
		out_char(out, ' ');
	} else if (fields & FIELD_COMM) {
		out_name(out, sample->comm);
		out_pad(out, start, line->plan->shows_stack ? 0 : COMM_WIDTH);
		out_char(out, ' ');
	}
	if (fields & FIELD_PID && fields & FIELD_TID)
		out_printf(out, "%5" PRId32 "/%-5" PRId32 " ", record->pid, record->tid);
	else if (fields & (FIELD_PID | FIELD_TID))
		out_printf(out, "%5" PRId32 " ", fields & FIELD_PID ? record->pid : record->tid);
	if (out->size - start > SHORT_TEXT)
		return;
	*cached = (struct thread_text){ sample->comm, record->pid, record->tid, style,
					(uint32_t)(out->size - start) };
	memcpy(cached->text, out_reserve(out, 0) - cached->size, cached->size);
}

ALWAYS_INLINE char *reserve_after_thread(const struct script_line *line,
					 const struct sample *sample, size_t room)
{
	struct thread_text *cached = &line->cache->threads[sample->thread->index % CACHED_THREADS];
	uint32_t style = (line->plan->fields & (FIELD_COMM | FIELD_PID | FIELD_TID)) << 1 |
			 line->plan->shows_stack;

	if (unlikely(cached->comm != sample->comm || cached->tid != sample->record.tid ||
		     cached->pid != sample->record.pid || cached->style != style)) {
		print_new_thread(line, sample, cached, style);
		return out_reserve(line->out, room);
	}

	size_t size = cached->size;

	return (char *)memcpy(out_reserve(line->out, room), cached->text, SHORT_TEXT) + size;
}

static void out_misc(struct outbuf *out, const struct record *record)
{
	static const char *const modes[PERF_RECORD_MISC_CPUMODE_MASK + 1] = { "",  "K", "U", "H",
									      "G", "g", "",  "" };
	/* What this bit means goes by the type. */
	bool is_marked = record->misc & PERF_RECORD_MISC_MMAP_DATA;
	size_t start = out->size;

	out_text(out, modes[record_cpumode(record)]);
	if (is_marked && is_mmap_type(record->type))
		out_char(out, 'M');
	else if (is_marked && record->type == PERF_RECORD_COMM)
		out_char(out, 'E');
	else if (is_marked && is_switch_type(record->type))
		out_text(out, record_switch(record).preempted ? "Sp" : "S");
	out_pad(out, start, -MISC_WIDTH);
}

static void print_time_of_day(const struct script_line *line, uint64_t time)
{
	const struct clock_reference *clock = &line->session->header->clock;
	uint64_t wall = clock->wall_ns + (time - clock->clock_ns);
	struct line_cache *cache = line->cache;

	if (!cache->date.size || cache->date_second != wall / NS_PER_SECOND) {
		cache->date_second = wall / NS_PER_SECOND;
		cache->date.size = 0;
		out_date(&cache->date, cache->date_second);
	}
	out_bytes(line->out, cache->date.data, cache->date.size);
	out_char(line->out, '.');

	char *to = put_digits(out_reserve(line->out, NUMBER_ROOM), wall % NS_PER_SECOND / NS_PER_US,
			      6);

	out_commit(line->out, line->options->nanoseconds ? put_triple(to, wall % NS_PER_US) : to);
	out_char(line->out, ' ');
}

static uint64_t time_to_show(const struct script_line *line, uint64_t time)
{
	struct line_history *history = line->history;
	uint64_t since =
		line->options->relative_time ? history->first_time : history->previous_time;

	history->first_time = history->first_time ?: time;
	history->previous_time = time;
	return since && time > since ? time - since : 0;
}

ALWAYS_INLINE char *put_cpu(char *to, int32_t cpu)
{
	*to++ = '[';
	if (likely(cpu >= 0 && cpu < 1000))
		to = put_triple(to, (uint32_t)cpu);
	else if (cpu == -1)
		to = mempcpy(to, "-01", 3);
	else
		to = put_signed(to, cpu);
	return mempcpy(to, "] ", 2);
}

static NEVER_INLINE void cache_millisecond(struct line_cache *cache, uint64_t time)
{
	char *end = put_padded(cache->time, time / NS_PER_SECOND, SECONDS_WIDTH);

	*end++ = '.';
	end = put_triple(end, time % NS_PER_SECOND / NS_PER_MS);
	cache->time_size = (size_t)(end - cache->time);
	cache->millisecond = time - time % NS_PER_MS;
}

ALWAYS_INLINE char *put_time(char *to, struct line_cache *cache, uint64_t time, bool nanoseconds)
{
	if (unlikely(time < cache->millisecond || time - cache->millisecond >= NS_PER_MS ||
		     !cache->time_size))
		cache_millisecond(cache, time);

	uint32_t rest = (uint32_t)(time - cache->millisecond);

	to = put_blocks(to, cache->time, cache->time_size);
	to = put_triple(to, rest / (uint32_t)NS_PER_US);
	if (nanoseconds)
		to = put_triple(to, rest % NS_PER_US);
	return mempcpy(to, ": ", 2);
}

/* Returns the end, for out_commit(), with room there for a number and `more` bytes. */
ALWAYS_INLINE char *start_line(const struct script_line *line, const struct sample *sample,
			       size_t more)
{
	const struct script_options *options = line->options;
	uint64_t fields = line->plan->fields;
	uint64_t time = sample->record.time;
	char *to = reserve_after_thread(line, sample, START_ROOM + more);

	if (fields & FIELD_CPU)
		to = unlikely(options->latency_layout)
			     ? to + sprintf(to, "%3" PRId32 " ", sample->record.cpu)
			     : put_cpu(to, sample->record.cpu);
	if (unlikely(fields & (FIELD_MISC | FIELD_TOD))) {
		out_commit(line->out, to);
		if (fields & FIELD_MISC)
			out_misc(line->out, &sample->record);
		if (fields & FIELD_TOD)
			print_time_of_day(line, time);
		to = out_reserve(line->out, START_ROOM + more);
	}
	if (!(fields & FIELD_TIME))
		return to;
	if (unlikely(options->relative_time || options->delta_time))
		time = time_to_show(line, time);
	return put_time(to, line->cache, time, options->nanoseconds);
}

void print_line_start(const struct script_line *line, const struct sample *sample)
{
	out_commit(line->out, start_line(line, sample, 0));
}

void out_symbol(struct outbuf *out, const struct frame *frame, bool with_offset)
{
	out_name(out, frame->function ?: "[unknown]");
	if (with_offset && frame->symbol) {
		out_text(out, "+0x");
		out_hex(out, frame->address - frame->symbol->start);
	}
}

static void out_source_line(const struct script_line *line, const struct frame *frame,
			    struct outbuf *out)
{
	struct source_sites sites = resolver_sources(line->resolver, frame);
	const struct source_site *site =
		frame->site < sites.count ? &sites.items[frame->site] : NULL;

	out_text(out, "\n  ");
	if (site && site->file) {
		const char *slash =
			line->options->full_source_paths ? NULL : strrchr(site->file, '/');

		out_name(out, slash ? slash + 1 : site->file);
		out_printf(out, ":%" PRIu32, site->line);
	} else {
		bool is_file = frame->binary->identity.kind == BINARY_FILE;

		out_name(out, frame->module);
		out_printf(out, "[%" PRIx64 "]",
			   is_file ? binary_link_address(frame->binary, frame->address)
				   : frame->address);
	}
}

static void out_binary_path(const struct script_line *line, const struct frame *frame,
			    struct outbuf *out)
{
	struct elf_handle image;

	if (line->options->shows_kernel_paths && frame->level == 'k' && frame->binary &&
	    binary_open_elf(frame->binary, ELF_CODE, &image)) {
		out_name(out, image.path ?: frame->path);
		elf_handle_close(&image);
	} else {
		out_name(out, frame->path);
	}
}

void out_binary(const struct script_line *line, const struct frame *frame, struct outbuf *out)
{
	out_char(out, '(');
	out_binary_path(line, frame, out);
	/* The addresses of the other kinds are not offsets in a file. */
	if (line->plan->fields & FIELD_DSOFF && frame->binary &&
	    (frame->binary->identity.kind == BINARY_FILE ||
	     frame->binary->identity.kind == BINARY_VDSO)) {
		out_text(out, "+0x");
		out_hex(out, frame->address);
	}
	out_char(out, ')');
}

void out_location(const struct script_line *line, const struct frame *frame, uint64_t fields,
		  struct outbuf *out)
{
	if (fields & FIELD_SYM) {
		out_char(out, ' ');
		out_symbol(out, frame, fields & FIELD_SYMOFF);
	}
	if (fields & FIELD_DSO && !frame->is_inlined) {
		out_char(out, ' ');
		out_binary(line, frame, out);
	}
	if (fields & FIELD_SRCLINE && frame->binary)
		out_source_line(line, frame, out);
	if (frame->is_inlined)
		out_text(out, " (inlined)");
}

static NEVER_INLINE struct text_span cache_frame(const struct script_line *line,
						 const struct frame *frame, size_t style)
{
	struct line_cache *cache = line->cache;
	struct outbuf *texts = &cache->frame_texts;
	size_t start = texts->size;

	if (line->plan->shows_stack)
		out_address(texts, '\t', frame->address);
	out_location(line, frame, line->plan->fields, texts);
	if (line->plan->shows_stack)
		out_char(texts, '\n');
	out_reserve(texts, COPY_BLOCK);
	vec_extend(&cache->frames[style], frame->index + 1);
	return cache->frames[style].items[frame->index] =
		       (struct text_span){ start, texts->size - start };
}

/* In a stack, each frame's whole line; otherwise what follows the ip. */
ALWAYS_INLINE void print_frames(const struct script_line *line, const struct call *calls,
				size_t count)
{
	const uint64_t location =
		FIELD_SYM | FIELD_SYMOFF | FIELD_DSO | FIELD_SRCLINE | FIELD_DSOFF;
	size_t style =
		(size_t)(line->plan->fields & location) / FIELD_SYM * 2 + line->plan->shows_stack;
	const struct line_cache *cache = line->cache;
	struct outbuf *out = line->out;

	for (size_t i = 0; i < count; i++) {
		const struct frame *frame = calls[i].frame;
		struct text_span span = { 0 };

		if (likely(frame->index < cache->frames[style].count))
			span = cache->frames[style].items[frame->index];
		if (unlikely(!span.size))
			span = cache_frame(line, frame, style);
		out_blocks(out, cache->frame_texts.data + span.start, span.size);
	}
}

static NEVER_INLINE size_t depth_to_stop(const struct choices *stops, struct calls calls)
{
	for (size_t i = 0; i < calls.count; i++) {
		const char *function = calls.items[i].frame->function;

		if (function && choices_match_name(stops, function, strlen(function)))
			return i + 1;
	}
	return calls.count;
}

static inline void print_ip(const struct script_line *line, const struct sample *sample)
{
	if (line->plan->shows_stack) {
		struct calls calls = resolver_walk(line->resolver, sample);

		if (unlikely(line->plan->stack_stops))
			calls.count = depth_to_stop(line->plan->stack_stops, calls);
		out_char(line->out, '\n');
		print_frames(line, calls.items, calls.count);
		return;
	}
	out_address(line->out, ' ', sample->record.ip);
	if (line->plan->fields & (FIELD_SYM | FIELD_DSO | FIELD_SRCLINE)) {
		struct call call = resolver_ip(line->resolver, sample);

		print_frames(line, &call, 1);
	}
}

static inline void print_trace(const struct script_line *line, const struct sample *sample)
{
	const struct line_plan *plan = line->plan;

	tp_print(plan->trace, sample->record.raw,
		 plan->trace_needs_symbols ? resolver_kernel_symbols(line->resolver, sample) : NULL,
		 line->out);
}

static NEVER_INLINE void finish_rare_line(const struct script_line *line,
					  const struct sample *sample)
{
	enum {
		FLAGS_WIDTH = 24
	};
	uint64_t fields = line->plan->fields;
	struct sample_details details;

	sample_details(&sample->record, &details);
	/* Only samples that a trace decoder makes have flags; the column stays for parsers. */
	if (fields & FIELD_FLAGS)
		out_repeat(line->out, ' ', FLAGS_WIDTH);
	if (line->plan->trace)
		print_trace(line, sample);
	print_fields_before_ip(line, sample, &details);
	if (fields & FIELD_IP)
		print_ip(line, sample);
	print_fields_after_ip(line, sample, &details);
	out_char(line->out, '\n');
	if (fields & FIELD_SRCCODE)
		source_code_print(line->history->source_code, line->resolver, sample, line->out);
}

void print_sample(const struct script_line *line, const struct sample *sample)
{
	const struct line_plan *plan = line->plan;
	struct outbuf *out = line->out;
	char *to = start_line(line, sample, plan->name.size + COPY_BLOCK);

	if (plan->fields & FIELD_PERIOD)
		to = mempcpy(put_padded(to, sample->record.period, PERIOD_WIDTH), " ", 1);
	out_commit(out, put_blocks(to, plan->name.data, plan->name.size));
	if (unlikely(plan->has_rare_fields)) {
		finish_rare_line(line, sample);
		return;
	}
	if (plan->trace)
		print_trace(line, sample);
	if (plan->fields & FIELD_IP)
		print_ip(line, sample);
	out_char(out, '\n');
}
