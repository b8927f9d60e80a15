#include "view/report/words.h"

#include "model/choices.h"
#include "model/frame_name.h"

enum {
	ADDRESS_DIGITS = 16
};

static const struct scale {
	unsigned step, decimals;
	const char *names[6];
} scales[] = {
	[UNIT_NANOSECONDS] = { 1000, 3, { "ns", "us", "ms", "s" } },
	[UNIT_BYTES] = { 1024, 2, { "B", "KiB", "MiB", "GiB", "TiB" } },
};

void out_weight(struct outbuf *out, uint64_t weight, enum weight_unit unit)
{
	const struct scale *scale = &scales[unit];
	const char *const *name = scale->names;
	double value = (double)weight;

	if (unit == UNIT_COUNT) {
		out_unsigned(out, weight);
		return;
	}
	for (; value >= scale->step && name[1]; name++)
		value /= scale->step;
	out_printf(out, "%.*f %s", name == scale->names ? 0 : (int)scale->decimals, value, *name);
}

void out_graph_value(struct outbuf *out, struct amount amount, uint64_t whole,
		     enum graph_value value, enum weight_unit unit)
{
	if (value == GRAPH_PERIOD)
		out_weight(out, amount.weight, unit);
	else if (value == GRAPH_COUNT)
		out_unsigned(out, amount.count);
	else
		out_printf(out, "%.2f%%", percent_of(amount.weight, whole));
}

void colour_share(struct outbuf *out, size_t start, double percent)
{
	if (percent <= GREEN_ABOVE)
		return;

	autofree char *text = xstrndup(out->data + start, out->size - start);

	out->size = start;
	out_printf(out, "\033[%sm%s\033[m", percent >= RED_FROM ? "31" : "32", text);
}

static void out_function(struct outbuf *out, const struct frame *frame)
{
	out_name(out, frame_distinct_name(frame));
	if (frame->is_inlined)
		out_text(out, INLINED_MARK);
}

/* An offset means nothing without its file. */
static void out_address(struct outbuf *out, const struct frame *frame,
			const struct profile_entry *entry)
{
	uint64_t address = frame_address_in(frame, entry);
	enum binary_kind kind = frame->binary ? frame->binary->identity.kind : BINARY_OTHER;

	if (address == frame->address && (kind == BINARY_FILE || kind == BINARY_VDSO)) {
		out_name(out, frame->module);
		out_char(out, '+');
	}
	out_printf(out, "%#" PRIx64, address);
}

void out_call(struct outbuf *out, const struct code_place *place, const struct profile_entry *entry)
{
	if (place->frame->function)
		out_function(out, place->frame);
	else
		out_address(out, place->frame, entry);
	if (!place->line || !place->frame->function)
		return;

	/* With no debug information the line is "function+offset". */
	size_t length = strlen(place->frame->function);
	bool repeats =
		!strncmp(place->line, place->frame->function, length) && place->line[length] == '+';

	out_char(out, ' ');
	out_name(out, place->line + (repeats ? length : 0));
}

static void out_symbol(struct outbuf *out, const struct key_value *cell,
		       const struct profile_entry *entry)
{
	const struct frame *frame = cell->place->frame;

	out_printf(out, "[%c] ", frame_level_in(frame, entry));
	if (frame->function)
		out_function(out, frame);
	else
		out_printf(out, "%#.*" PRIx64, ADDRESS_DIGITS,
			   cell->number ? frame_address_in(frame, entry) : frame->address);
}

static void out_thread(struct outbuf *out, const struct key_value *cell)
{
	out_printf(out, "%7" PRId64 ":", cell->number);
	out_name(out, cell->text ? cell->text : "");
}

static void out_label_cell(struct outbuf *out, enum label_type type, const struct key_value *cell)
{
	if (!cell->text || type == LABEL_TEXT)
		out_name(out, cell->text ?: "-");
	else if (type == LABEL_THREAD)
		out_thread(out, cell);
	else if (type == LABEL_ADDRESS)
		out_printf(out, "%#" PRIx64, (uint64_t)cell->number);
	else
		out_signed(out, cell->number);
}

static void out_slice(struct outbuf *out, uint64_t time, bool shows_nanoseconds)
{
	uint64_t rest = time % NS_PER_SECOND;

	out_printf(out, "%" PRIu64 ".%0*" PRIu64, (uint64_t)(time / NS_PER_SECOND),
		   shows_nanoseconds ? 9 : 6, shows_nanoseconds ? rest : rest / 1000);
}

void out_cell(struct outbuf *out, const struct sort_key *key, const struct key_value *cell,
	      const struct profile_entry *entry)
{
	switch (key->kind) {
	case KEY_THREAD:
		out_thread(out, cell);
		return;
	case KEY_LABEL:
		out_label_cell(out, key->label->type, cell);
		return;
	case KEY_FACT:
		if (key->index == FACT_TIME && cell->text)
			out_slice(out, (uint64_t)cell->number, key->shows_nanoseconds);
		else
			out_label_cell(out, key->label->type, cell);
		return;
	case KEY_SYMBOL_SIZE:
		out_label_cell(out, LABEL_NUMBER, cell);
		return;
	case KEY_PROCESS:
		out_printf(out, "%7" PRId64, cell->number);
		return;
	case KEY_CPU:
		out_printf(out, "%.3" PRId64, cell->number);
		return;
	case KEY_TRACE:
	case KEY_FIELD:
		out_text(out, cell->text ? cell->text : "N/A");
		return;
	default:
		if (cell->place)
			out_symbol(out, cell, entry);
		else
			out_name(out, cell->text ? cell->text : "-");
	}
}
