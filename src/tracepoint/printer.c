#include "tracepoint/printer.h"

#include "tracepoint/render.h"

enum {
	LONGEST_LINE = 64 * 1024, /* no step starts past this */
	STEP_ROOM = TP_TEXT_SLACK + NUMBER_ROOM,
};

/* What a step needs of the sample. */
struct context {
	struct bytes payload;
	const struct tp_symbols *symbols;
	const struct tp_catalog *catalog;
};

ALWAYS_INLINE uint64_t integer_of(const struct tp_step *step, struct bytes payload)
{
	return tp_type_wrap(step->type, tp_node_integer(step->value, payload));
}

static inline char *put_pointer(char *to, uint64_t address)
{
	return address ? put_hex(mempcpy(to, "0x", 2), address) : mempcpy(to, "(nil)", 5);
}

static void put_function(struct outbuf *out, const struct tp_step *step,
			 const struct context *context)
{
	const struct tp_symbols *symbols = context->symbols;
	uint64_t address = integer_of(step, context->payload);
	/* A call may be the last instruction of its function. */
	uint64_t back = step->action == TP_PUT_RETURN_ADDRESS && address;
	uint64_t offset = 0;
	const char *name = symbols ? symbols->find(symbols->self, address - back, &offset) : NULL;

	if (name) {
		tp_put_string(out, (struct bytes){ (const uint8_t *)name, strlen(name) });
		if (step->action == TP_PUT_FUNCTION)
			return;
		out_char(out, '+');
	}
	out_text(out, "0x");
	out_hex(out, name ? offset + back : address);
}

static struct tp_style style_of(const struct tp_step *step, struct bytes payload)
{
	struct tp_style style = step->style;
	int64_t width = step->width ? (int64_t)tp_node_integer(step->width, payload) : style.width;

	style.left |= width < 0;
	style.width = (int)MIN(llabs(width), TP_WIDEST) * (style.left ? -1 : 1);
	if (step->precision)
		style.precision = (int)tp_node_integer(step->precision, payload);
	return style;
}

static NEVER_INLINE void put_styled(struct outbuf *out, const struct tp_step *step,
				    const struct context *context)
{
	struct tp_style style = style_of(step, context->payload);
	size_t start = out->size;

	if (step->action == TP_PUT_TEXT)
		tp_put_text(out, step->value, context->payload, context->catalog,
			    style.precision < 0 ? SIZE_MAX : (size_t)style.precision);
	else if (step->action == TP_PUT_NUMBER)
		tp_put_number(out, integer_of(step, context->payload), style);
	else
		tp_put_string(
			out,
			(struct bytes){ &(uint8_t){ (uint8_t)integer_of(step, context->payload) },
					1 });
	if (style.width)
		out_pad(out, start, style.width);
}

ALWAYS_INLINE void run_step(struct outbuf *out, const struct tp_step *step,
			    const struct context *context)
{
	struct bytes payload = context->payload;
	char *to = tp_put_fixed(out_reserve(out, step->before.length + STEP_ROOM), step->before);

	switch (step->action) {
	case TP_PUT_NOTHING:
		out_commit(out, to);
		break;
	case TP_PUT_SIGNED:
		out_commit(out, put_signed(to, (int64_t)integer_of(step, payload)));
		break;
	case TP_PUT_UNSIGNED:
		out_commit(out, put_unsigned(to, integer_of(step, payload)));
		break;
	case TP_PUT_HEX:
		out_commit(out, put_hex(to, integer_of(step, payload)));
		break;
	case TP_PUT_POINTER:
		out_commit(out, put_pointer(to, integer_of(step, payload)));
		break;
	case TP_PUT_STRING:
		out_commit(out, to);
		tp_put_string(out, tp_field_bytes(step->value->field, payload));
		break;
	case TP_PUT_NUMBER:
	case TP_PUT_CHARACTER:
	case TP_PUT_TEXT:
		out_commit(out, to);
		put_styled(out, step, context);
		break;
	case TP_PUT_FUNCTION:
	case TP_PUT_FUNCTION_OFFSET:
	case TP_PUT_RETURN_ADDRESS:
		out_commit(out, to);
		put_function(out, step, context);
		break;
	}
}

static void run_plan(struct outbuf *out, struct tp_plan plan, const struct context *context)
{
	size_t limit = out->size + LONGEST_LINE;

	for (size_t i = 0; i < plan.count; i++) {
		if (unlikely(out->size > limit)) {
			out_text(out, "...");
			return;
		}
		run_step(out, &plan.steps[i], context);
	}
}

void tp_print(const struct tp_printer *printer, struct bytes payload,
	      const struct tp_symbols *symbols, struct outbuf *out)
{
	run_plan(out, printer->line,
		 &(struct context){ payload, symbols, printer->format->catalog });
}

void tp_print_field(const struct tp_printer *printer, const struct tp_field *field,
		    struct bytes payload, const struct tp_symbols *symbols, struct outbuf *out)
{
	run_plan(out, printer->field_plans[field - printer->format->fields],
		 &(struct context){ payload, symbols, printer->format->catalog });
}
