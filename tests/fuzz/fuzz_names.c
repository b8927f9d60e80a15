/* The input is the payloads of records of names, each after a byte that gives its length. */
#include <assert.h>

#include "symbols/carried_names.h"

static void look_up_each(struct carried_code *code, struct names_record record)
{
	for (struct name_entry entry; names_record_next(&record, &entry);) {
		bool is_timed = entry.flags & NAME_IS_TIMED;
		const struct symbol *symbol =
			carried_symbol(code, is_timed ? entry.address : entry.start, entry.since);

		assert(!symbol || (symbol->name[0] && symbol->mangled[0]));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct carried_names *names = carried_names_new(size % 2);
	struct carried_code *code =
		carried_code_of(names, &(struct binary_identity){ BINARY_VDSO, VDSO_NAME });
	struct cursor input = cursor_over(data, size, false);
	struct state_head head = { .version = NAMES_VERSION };

	for (; cursor_left(&input); head.key++) {
		struct bytes payload = cursor_bytes(&input, cursor_u8(&input));
		autofree uint8_t *bytes = xmalloc(sizeof(head) + payload.size);
		const struct record record = { bytes,
					       .size = (uint32_t)(sizeof(head) + payload.size),
					       .type = PERF_RECORD_READ,
					       .misc = MISC_NAMES | MISC_STATE };
		struct names_record parsed;

		memcpy(bytes, &head, sizeof(head));
		if (payload.size)
			memcpy(bytes + sizeof(head), payload.data, payload.size);
		if (record_names(&record, &parsed)) {
			carried_names_add(names, parsed);
			look_up_each(code, parsed);
		}
	}
	carried_names_free(names);
	return 0;
}
