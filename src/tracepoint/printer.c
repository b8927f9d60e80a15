#include "tracepoint/printer.h"

struct tp_printer {
	const struct tp_format *format;
};

struct tp_printer *tp_printer_compile(const struct tp_format *format)
{
	return xmemdup(&(struct tp_printer){ format }, sizeof(struct tp_printer));
}

void tp_printer_free(struct tp_printer *printer)
{
	free(printer);
}

bool tp_printer_needs_symbols(const struct tp_printer *printer)
{
	return false;
}

void tp_print(const struct tp_printer *printer, struct bytes payload,
	      const struct tp_symbols *symbols, struct outbuf *out)
{
	const struct tp_format *format = printer->format;

	for (uint32_t i = format->common_count; i < format->field_count; i++) {
		out_text(out, i > format->common_count ? " " : "");
		out_name(out, format->fields[i].name);
		out_char(out, '=');
		tp_print_field(printer, &format->fields[i], payload, symbols, out);
	}
}

void tp_print_field(const struct tp_printer *printer, const struct tp_field *field,
		    struct bytes payload, const struct tp_symbols *symbols, struct outbuf *out)
{
	struct bytes text = tp_field_string(field, payload);

	if (field->kind == TP_INTEGER)
		out_signed(out, (int64_t)tp_field_integer(field, payload));
	else
		out_escaped(out, (const char *)text.data, text.size);
}

const struct tp_names *tp_printer_flags(const struct tp_printer *printer,
					const struct tp_field *field)
{
	return NULL;
}

const struct tp_names *tp_printer_symbolic(const struct tp_printer *printer,
					   const struct tp_field *field)
{
	return NULL;
}
