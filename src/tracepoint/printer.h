/* A print format, compiled. Immutable, so threads may share one. */
#pragma once

#include "base/outbuf.h"
#include "tracepoint/catalog.h"

/* Names kernel addresses, for %pS and its like. */
struct tp_symbols {
	void *self;
	/* The function that holds `address`, with the offset into it, or NULL. */
	const char *(*find)(void *self, uint64_t address, uint64_t *offset);
};

struct tp_printer;

/* Never fails: a format that the recording alone cannot render prints its fields by name. */
struct tp_printer *tp_printer_compile(const struct tp_format *format);
/* Takes NULL. */
void tp_printer_free(struct tp_printer *printer);

enum tp_rendering {
	TP_RENDERS_ALL,
	TP_RENDERS_PART, /* an argument needs what only the kernel knew, and shows its fields */
	TP_RENDERS_FIELDS,
};

enum tp_rendering tp_printer_rendering(const struct tp_printer *printer);
/* Whether printing can ask for a symbol, so that the kernel's are worth loading ahead. */
bool tp_printer_needs_symbols(const struct tp_printer *printer);
/* One line without its newline, with text from the recording escaped. `symbols` may be NULL. */
void tp_print(const struct tp_printer *printer, struct bytes payload,
	      const struct tp_symbols *symbols, struct outbuf *out);
/* One field's value as the print format shows it, for `report --sort FIELD`. */
void tp_print_field(const struct tp_printer *printer, const struct tp_field *field,
		    struct bytes payload, const struct tp_symbols *symbols, struct outbuf *out);

/* The names that a print format gives to a field's values, in the order that it declares them. */
struct tp_name {
	uint64_t value;
	const char *name; /* unescaped */
};

struct tp_names {
	const struct tp_name *items;
	size_t count;
	const char *delimiter; /* between flags; NULL for symbols */
};

/* The first __print_flags table that is applied to the field, or NULL. Owned by the printer. */
const struct tp_names *tp_printer_flags(const struct tp_printer *printer,
					const struct tp_field *field);
/* Likewise for __print_symbolic. */
const struct tp_names *tp_printer_symbolic(const struct tp_printer *printer,
					   const struct tp_field *field);
