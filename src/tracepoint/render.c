#include "tracepoint/render.h"

#include <ctype.h>

#include "tracepoint/addresses.h"

/* The high bit is set in the first byte that is not printable ASCII, and in none before it. */
static inline uint64_t unprintable_bytes(uint64_t word)
{
	return ((word - EACH_BYTE(' ')) | (word + EACH_BYTE(1)) | word) & EACH_BYTE(0x80);
}

void tp_put_string(struct outbuf *out, struct bytes text)
{
	char *to = out_reserve(out, text.size);
	size_t at = 0;

	while (at + sizeof(uint64_t) <= text.size) {
		uint64_t stops = unprintable_bytes(le64toh(load_u64(text.data + at, false)));

		memcpy(to + at, text.data + at, sizeof(uint64_t));
		if (stops) {
			at += (size_t)__builtin_ctzll(stops) / 8;
			break;
		}
		at += sizeof(uint64_t);
	}
	for (; at < text.size && text.data[at] >= ' ' && text.data[at] <= '~'; at++)
		to[at] = (char)text.data[at];
	out->size += at;
	if (unlikely(at < text.size && text.data[at])) {
		const char *rest = (const char *)text.data + at;

		out_escaped(out, rest, strnlen(rest, text.size - at));
	}
}

static inline void put_fixed(struct outbuf *out, struct tp_text text)
{
	out_commit(out, tp_put_fixed(out_reserve(out, text.length + TP_TEXT_SLACK), text));
}

static void put_prefixed_hex(struct outbuf *out, uint64_t value)
{
	out_text(out, "0x");
	out_hex(out, value);
}

/* The bits of an integer node, without those that extending its sign adds. */
static uint64_t own_bits(const struct tp_node *node, uint64_t value)
{
	return tp_type_wrap((struct tp_type){ node->type.size, false }, value);
}

static uint64_t sift(const struct tp_sieve *sieve, uint64_t value)
{
	uint64_t flags = sieve->named;

	for (unsigned digit = 0; digit < sieve->digits; digit++, value /= TP_DIGIT_VALUES)
		flags &= sieve->allowed[digit][value % TP_DIGIT_VALUES];
	return flags;
}

/* In the table's order, each flag takes its bits if all of them are left. */
static void put_flags(struct outbuf *out, const struct tp_node *node, struct bytes payload)
{
	const struct tp_table *table = node->table;
	uint64_t all = own_bits(node->operands[0], tp_node_integer(node->operands[0], payload));
	uint64_t left = all;

	for (size_t first = 0; first < table->names.count; first += TP_SIEVE_FLAGS) {
		uint64_t flags = sift(&table->sieves[first / TP_SIEVE_FLAGS], left);

		for (; flags && left; flags &= flags - 1) {
			size_t index = first + (size_t)__builtin_ctzll(flags);
			uint64_t bits = table->names.items[index].value;

			if (bits & ~left)
				continue;
			if (left != all)
				put_fixed(out, table->delimiter);
			put_fixed(out, table->texts[index]);
			left &= ~bits;
		}
	}
	if (left && left != all)
		put_fixed(out, table->delimiter);
	if (left)
		put_prefixed_hex(out, left);
}

static void put_symbolic(struct outbuf *out, const struct tp_node *node, struct bytes payload)
{
	const struct tp_names *names = &node->table->names;
	uint64_t value = tp_node_integer(node->operands[0], payload);
	uint64_t bits = own_bits(node->operands[0], value);

	for (size_t i = 0; i < names->count; i++) {
		if (names->items[i].value == value || names->items[i].value == bits) {
			put_fixed(out, node->table->texts[i]);
			return;
		}
	}
	put_prefixed_hex(out, bits);
}

/* A dump's count, which is an int to the kernel, but no more than there is. */
static size_t count_within(const struct tp_node *node, struct bytes payload, size_t available)
{
	int32_t count = (int32_t)tp_node_integer(node->operands[1], payload);

	return count < 0 ? 0 : MIN((size_t)count, available);
}

static void put_hex_bytes(struct outbuf *out, const struct tp_node *node, struct bytes payload)
{
	struct bytes bytes = tp_node_bytes(node->operands[0], payload);
	size_t count = count_within(node, payload, bytes.size);

	for (size_t i = 0; i < count; i++) {
		out_bytes(out, node->text.data, i ? node->text.size : 0);
		out_commit(out, put_hex_byte(out_reserve(out, NUMBER_ROOM), bytes.data[i]));
	}
}

static void put_array(struct outbuf *out, const struct tp_node *node, struct bytes payload)
{
	struct bytes bytes = tp_node_bytes(node->operands[0], payload);
	uint64_t stated = tp_node_integer(node->operands[2], payload);
	uint32_t size = stated == 2 || stated == 4 || stated == 8 ? (uint32_t)stated : 1;
	size_t count = count_within(node, payload, bytes.size / size);
	bool is_hex = node->op == TP_HEX_ARRAY;

	out_repeat(out, '{', is_hex);
	for (size_t i = 0; i < count; i++) {
		uint64_t value = tp_load(bytes.data + i * size, size, false, node->swap);

		if (i)
			out_char(out, is_hex ? ',' : ' ');
		if (is_hex)
			put_prefixed_hex(out, value);
		else
			out_unsigned(out, value);
	}
	out_repeat(out, '}', is_hex);
}

/* An array of the kernel's longs. */
struct bitmap {
	const uint8_t *data;
	size_t bits;
	size_t byte_flip; /* turns a byte's rank within its long into its place */
};

static struct bitmap bitmap_of(const struct tp_node *node, struct bytes payload)
{
	struct bytes bytes = tp_node_bytes(node->operands[0], payload);
	bool is_big_endian = node->swap != (BYTE_ORDER == BIG_ENDIAN);
	size_t flip = is_big_endian ? node->value - 1 : 0;

	return (struct bitmap){ bytes.data, count_within(node, payload, 8 * (bytes.size & ~flip)),
				flip };
}

static bool bit_is_set(struct bitmap bitmap, size_t bit)
{
	return bit < bitmap.bits && bitmap.data[bit / 8 ^ bitmap.byte_flip] >> bit % 8 & 1;
}

/* "1,0000002f" */
static void put_bitmap(struct outbuf *out, struct bitmap bitmap)
{
	for (size_t digit = (bitmap.bits + 3) / 4; digit-- > 0;) {
		unsigned value = 0;

		for (unsigned bit = 0; bit < 4; bit++)
			value |= (unsigned)bit_is_set(bitmap, 4 * digit + bit) << bit;
		out_hex(out, value);
		if (digit && digit % 8 == 0)
			out_char(out, ',');
	}
}

/* "0-3,5,32" */
static void put_bit_list(struct outbuf *out, struct bitmap bitmap)
{
	size_t start = out->size;

	for (size_t bit = 0; bit < bitmap.bits; bit++) {
		size_t first = bit;

		if (!bit_is_set(bitmap, bit))
			continue;
		while (bit_is_set(bitmap, bit + 1))
			bit++;
		out_repeat(out, ',', out->size > start);
		out_unsigned(out, first);
		if (bit > first) {
			out_char(out, '-');
			out_unsigned(out, bit);
		}
	}
}

/* A pointer to one of the kernel's strings, which the recording lists if they are constant. */
static void put_kernel_string(struct outbuf *out, const struct tp_node *node, struct bytes payload,
			      const struct tp_catalog *catalog)
{
	uint64_t address = own_bits(node, tp_node_integer(node, payload));
	const char *text =
		!address && !node->field ? "(null)" : tp_catalog_string(catalog, address);

	if (text)
		out_name(out, text);
	else
		out_hex(out, address);
}

static void put_generated(struct outbuf *out, const struct tp_node *node, struct bytes payload,
			  const struct tp_catalog *catalog)
{
	switch (node->op) {
	case TP_FLAGS:
		put_flags(out, node, payload);
		break;
	case TP_SYMBOLIC:
		put_symbolic(out, node, payload);
		break;
	case TP_HEX_BYTES:
		put_hex_bytes(out, node, payload);
		break;
	case TP_DECIMAL_ARRAY:
	case TP_HEX_ARRAY:
		put_array(out, node, payload);
		break;
	case TP_BITMAP:
		put_bitmap(out, bitmap_of(node, payload));
		break;
	case TP_BIT_LIST:
		put_bit_list(out, bitmap_of(node, payload));
		break;
	case TP_ADDRESS:
		tp_put_address(out, (const char *)node->text.data,
			       tp_node_bytes(node->operands[0], payload), node->swap);
		break;
	default:
		put_kernel_string(out, node, payload, catalog);
	}
}

void tp_put_text(struct outbuf *out, const struct tp_node *node, struct bytes payload,
		 const struct tp_catalog *catalog, size_t most)
{
	size_t start = out->size;

	node = tp_node_chosen(node, payload);
	if (node->class == TP_IS_MEMORY) {
		struct bytes text =
			node->op == TP_LITERAL ? node->text : tp_node_bytes(node, payload);

		text.size = MIN(text.size, most);
		tp_put_string(out, text);
		return;
	}
	put_generated(out, node, payload, catalog);
	if (unlikely(out->size - start > most))
		out->size = start + most;
}

static char *put_magnitude(char *to, uint64_t value, char letter)
{
	if (letter == 'o') {
		for (int digit = (63 - __builtin_clzll(value | 1)) / 3; digit >= 0; digit--)
			*to++ = (char)('0' + (value >> 3 * digit & 7));
		return to;
	}
	if (letter != 'x' && letter != 'X')
		return put_unsigned(to, value);
	char *end = put_hex(to, value);

	for (; letter == 'X' && to < end; to++)
		*to = (char)toupper((unsigned char)*to);
	return end;
}

void tp_put_number(struct outbuf *out, uint64_t value, struct tp_style style)
{
	char digits[2 * NUMBER_ROOM] = { 0 };
	bool is_signed = style.letter == 'd' || style.letter == 'i';
	bool is_negative = is_signed && (int64_t)value < 0;
	char *end = put_magnitude(digits, is_negative ? -value : value, style.letter);
	int length = value || style.precision ? (int)(end - digits) : 0;
	int zeros = MAX(MIN(style.precision, TP_WIDEST), length) - length;
	char *start = out_reserve(out, TP_WIDEST + sizeof(digits));
	char *to = start;

	if (is_negative || (is_signed && style.sign))
		*to++ = (char)(is_negative ? '-' : style.sign);
	if (style.alternate && value && (style.letter == 'x' || style.letter == 'X')) {
		*to++ = '0';
		*to++ = style.letter;
	}
	if (style.alternate && style.letter == 'o' && (value || !length))
		zeros = MAX(zeros, 1);
	if (style.zeros && style.precision < 0)
		zeros = MAX(zeros, style.width - (int)(to - start) - length);
	while (zeros-- > 0)
		*to++ = '0';
	memcpy(to, digits, NUMBER_ROOM);
	out_commit(out, to + length);
}
