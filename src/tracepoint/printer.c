#include "tracepoint/printer.h"

#include "tracepoint/render.h"

enum {
	LONGEST_LINE = 64 * 1024, /* a line ends with the text that passes this */
};

/* What a step needs of the sample. */
struct print_context {
	struct bytes payload;
	const struct tp_symbols *symbols;
	const struct tp_catalog *catalog;
};

static NEVER_INLINE uint64_t computed_integer(const struct tp_step *step, struct bytes payload)
{
	return tp_type_wrap(step->type, tp_node_integer(step->value, payload));
}

ALWAYS_INLINE uint64_t integer_of(const struct tp_step *step, struct bytes payload)
{
	const struct tp_shortcut *shortcut = &step->shortcut;

	if (unlikely(shortcut->end > payload.size))
		return computed_integer(step, payload);
	uint64_t word = load_u64(payload.data + shortcut->end - sizeof(word), shortcut->swap);

	return (uint64_t)((int64_t)(word << shortcut->left) >> shortcut->right) & shortcut->mask;
}

static inline char *put_pointer(char *to, uint64_t address)
{
	return address ? put_address(to, address) : mempcpy(to, "(nil)", 5);
}

static NEVER_INLINE void put_function(struct outbuf *out, const struct tp_step *step,
				      const struct print_context *context)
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
	}

	char *to = out_reserve(out, strlen("+0x") + NUMBER_ROOM);

	*to = '+';
	out_commit(out, name ? put_address(to + 1, offset + back) : put_address(to, address));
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
				    const struct print_context *context)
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

/* The steps that make their own room. */
static NEVER_INLINE void put_unbounded(struct outbuf *out, const struct tp_step *step,
				       const struct print_context *context)
{
	if (step->action == TP_PUT_STRING)
		tp_put_string(out, tp_field_bytes(step->value->field, context->payload));
	else if (step->action == TP_PUT_PLAIN_TEXT)
		tp_put_text(out, step->value, context->payload, context->catalog, SIZE_MAX);
	else if (step->action >= TP_PUT_FUNCTION)
		put_function(out, step, context);
	else
		put_styled(out, step, context);
}

static __attribute__((flatten)) void run_plan(const struct tp_printer *printer,
					      struct bytes payload,
					      const struct tp_symbols *symbols, struct outbuf *out,
					      const struct tp_plan *plan)
{
	const struct tp_step *end = plan->steps + plan->count;
	size_t limit = out->size + LONGEST_LINE;
	char *to = out_reserve(out, plan->room);

	for (const struct tp_step *step = plan->steps; step < end; step++) {
		/* Loads that come first need not wait to learn where this step's stores go. */
		enum tp_action action = step->action;
		bool is_plain_number = action >= TP_PUT_SIGNED && action <= TP_PUT_POINTER;
		uint64_t value = is_plain_number ? integer_of(step, payload) : 0;

		to = tp_put_fixed(to, step->before);
		if (action == TP_PUT_HEX) {
			to = put_hex(to, value);
		} else if (action == TP_PUT_SIGNED) {
			to = put_signed(to, (int64_t)value);
		} else if (action == TP_PUT_UNSIGNED) {
			to = put_unsigned(to, value);
		} else if (action == TP_PUT_POINTER) {
			to = put_pointer(to, value);
		} else if (action != TP_PUT_NOTHING) {
			out_commit(out, to);
			put_unbounded(out, step,
				      &(struct print_context){ payload, symbols,
							       printer->format->catalog });
			if (unlikely(out->size > limit && step + 1 < end)) {
				out_text(out, "...");
				return;
			}
			to = out_reserve(out, plan->room);
		}
	}
	out_commit(out, to);
}

void tp_print(const struct tp_printer *printer, struct bytes payload,
	      const struct tp_symbols *symbols, struct outbuf *out)
{
	run_plan(printer, payload, symbols, out, &printer->line);
}

void tp_print_field(const struct tp_printer *printer, const struct tp_field *field,
		    struct bytes payload, const struct tp_symbols *symbols, struct outbuf *out)
{
	run_plan(printer, payload, symbols, out,
		 &printer->field_plans[field - printer->format->fields]);
}
