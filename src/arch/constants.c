#include "arch/constants.h"

#define EVERY_BIT UINT64_MAX

#include "arch/generated/constants.inc"

const struct constant_set *arch_constants(enum arch arch, enum constants which)
{
	static const struct constant_set empty;

	return sets_by_arch[arch][which] ?: &empty;
}

void out_constants(struct outbuf *out, const struct constant_set *set, uint64_t value)
{
	uint64_t named = 0;

	for (const struct constant *row = set->rows; row && row < set->rows + set->count; row++) {
		if ((value & row->mask) != row->value || named & row->mask)
			continue;
		if (named)
			out_char(out, '|');
		out_text(out, row->name);
		named |= row->mask;
	}
	if (named && !(value & ~named))
		return;
	if (named)
		out_char(out, '|');
	if (set->is_decimal && !named) {
		out_signed(out, (int32_t)value);
	} else {
		out_text(out, value ? "0x" : "");
		out_hex(out, value & ~named);
	}
}
