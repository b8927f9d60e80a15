#include "format/names_record.h"

#include "format/writer.h"

/* A record that is nearly full still has room for the longest entry. */
enum {
	LONGEST_TEXT = 20 << 10,
	FULL_RECORD = 22 << 10,
};

bool record_names(const struct record *record, struct names_record *names)
{
	struct state_head head;

	if (!record_state(record, MISC_NAMES, &head, &names->entries) ||
	    head.version != NAMES_VERSION)
		return false;
	names->key = head.key;
	names->count = cursor_u32(&names->entries);
	names->code = cursor_string(&names->entries);
	return !names->entries.overrun;
}

bool names_record_next(struct names_record *names, struct name_entry *entry)
{
	struct cursor *cursor = &names->entries;

	if (!names->count)
		return false;
	names->count--;
	*entry = (struct name_entry){ .start = cursor_u64(cursor) };
	entry->size = cursor_u64(cursor);
	entry->flags = cursor_u8(cursor);
	entry->binding = cursor_u8(cursor);
	if (entry->flags & NAME_IS_TIMED) {
		entry->address = cursor_u64(cursor);
		entry->since = cursor_u64(cursor);
	}
	entry->mangled = cursor_string(cursor);
	entry->name = cursor_string(cursor);
	if (!*entry->name)
		entry->name = entry->mangled;
	return !cursor->overrun;
}

static void put_text(struct outbuf *out, const char *text)
{
	out_bytes(out, text, strnlen(text, LONGEST_TEXT));
	out_char(out, '\0');
}

bool names_draft_add(struct names_draft *draft, const char *code, const struct name_entry *entry)
{
	struct outbuf *out = &draft->bytes;

	if (!draft->count) {
		out->size = 0;
		out_repeat(out, '\0', sizeof(struct state_head) + sizeof(draft->count));
		put_text(out, code);
	} else if (out->size >= FULL_RECORD) {
		return false;
	}
	encode_u64(out, entry->start, false);
	encode_u64(out, entry->size, false);
	out_char(out, (char)entry->flags);
	out_char(out, (char)entry->binding);
	if (entry->flags & NAME_IS_TIMED) {
		encode_u64(out, entry->address, false);
		encode_u64(out, entry->since, false);
	}
	put_text(out, entry->mangled);
	put_text(out, strcmp(entry->name, entry->mangled) ? entry->name : "");
	draft->count++;
	return true;
}

struct bytes names_draft_end(struct names_draft *draft, uint64_t key)
{
	const struct state_head head = { { PERF_RECORD_READ, MISC_NAMES | MISC_STATE },
					 .version = NAMES_VERSION,
					 .scope = STATE_OF_RECORDING,
					 .key = key };
	struct outbuf *out = &draft->bytes;

	out_repeat(out, '\0', (ptrdiff_t)(-out->size % sizeof(uint64_t)));
	memcpy(out->data, &head, sizeof(head));
	memcpy(out->data + sizeof(head), &draft->count, sizeof(draft->count));
	draft->count = 0;
	return outbuf_bytes(out);
}
