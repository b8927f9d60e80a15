/*
 * An input is TRACING_DATA, or else the text of one format. Its last bytes also serve as a payload.
 */
#include "tracepoint/encode.h"
#include "tracepoint/printer.h"

enum {
	PAYLOAD_SIZE = 160
};

static const char *find_function(void *self, uint64_t address, uint64_t *offset)
{
	*offset = address % 256;
	return address % 2 ? "odd\033name" : NULL;
}

static void print_all(const struct tp_format *format, struct bytes payload)
{
	static const struct tp_symbols symbols = { .find = find_function };
	struct tp_printer *printer = tp_printer_compile(format);
	scoped(outbuf_free) struct outbuf out = { 0 };

	tp_print(printer, payload, &symbols, &out);
	tp_print(printer, (struct bytes){ 0 }, NULL, &out);
	for (uint32_t i = 0; i < format->field_count; i++) {
		tp_print_field(printer, &format->fields[i], payload, &symbols, &out);
		tp_printer_flags(printer, &format->fields[i]);
	}
	for (size_t i = 0; i < out.size; i++)
		if ((uint8_t)out.data[i] < ' ' && out.data[i] != '\t')
			abort();
	tp_printer_free(printer);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct bytes input = { data, size };
	size_t tail = MIN(size, PAYLOAD_SIZE);
	autofree uint8_t *payload = xmemdup(data + size - tail, tail);
	scoped(outbuf_free) struct outbuf blob = { 0 };
	struct tp_catalog *catalog = NULL;

	if (size && data[0] != TP_MAGIC[0]) {
		tp_encode(&(struct tp_sources){ .formats =
							&(struct tp_source_format){ "fuzz", input },
						.format_count = 1 },
			  &blob);
		input = (struct bytes){ (const uint8_t *)blob.data, blob.size };
	}
	error_free(tp_catalog_parse(input, &catalog));
	for (size_t i = 0; catalog && i < tp_catalog_count(catalog); i++)
		print_all(tp_catalog_at(catalog, i), (struct bytes){ payload, tail });
	tp_catalog_free(catalog);
	return 0;
}
