#include "tracepoint/addresses.h"

#include <ctype.h>

#include "base/cursor.h"

/* The layout of Linux's socket addresses, which is the same on every architecture. */
enum {
	FAMILY_IP4 = 2,
	FAMILY_IP6 = 10,
	PORT_AT = 2,
	IP4_AT = 4,
	FLOW_AT = 4,
	IP6_AT = 8,
	SCOPE_AT = 24,
	LARGEST_OBJECT = 28,
	FLOW_MASK = 0x0fffffff,
};

enum {
	IP4_SIZE = 4,
	IP6_GROUPS = 8,
	MAC_SIZE = 6,
	UUID_SIZE = 16,
	LONGEST_TEXT = 96,
};

static const bool swap_network = BYTE_ORDER != BIG_ENDIAN;

static char *put_ip4(char *to, const uint8_t *bytes, bool padded, bool reversed)
{
	for (size_t i = 0; i < IP4_SIZE; i++) {
		uint8_t byte = bytes[reversed ? IP4_SIZE - 1 - i : i];

		if (i)
			*to++ = '.';
		to = padded ? put_digits(to, byte, 3) : put_unsigned(to, byte);
	}
	return to;
}

static uint16_t group_at(const uint8_t *bytes, size_t index)
{
	return load_u16(bytes + 2 * index, swap_network);
}

/* An IPv4-mapped or ISATAP address. */
static bool ends_in_ip4(const uint8_t *bytes)
{
	static const uint8_t mapped[12] = { [10] = 0xff, 0xff };

	return memcmp(bytes, mapped, sizeof(mapped)) == 0 ||
	       ((group_at(bytes, 4) | 0x0200) == 0x0200 && group_at(bytes, 5) == 0x5efe);
}

/* The first longest run of two or more zero groups becomes "::". */
static char *put_short_ip6(char *to, const uint8_t *bytes)
{
	bool has_ip4 = ends_in_ip4(bytes);
	size_t groups = has_ip4 ? IP6_GROUPS - 2 : IP6_GROUPS;
	size_t gap = groups;
	size_t longest = 1;

	for (size_t i = 0, run = 0; i < groups; i++) {
		run = group_at(bytes, i) ? 0 : run + 1;
		if (run > longest) {
			longest = run;
			gap = i + 1 - run;
		}
	}
	for (size_t i = 0; i < groups; i++) {
		if (i == gap) {
			to = stpcpy(to, i ? ":" : "::");
			i += longest - 1;
			continue;
		}
		to = put_hex(to, group_at(bytes, i));
		if (i + 1 < IP6_GROUPS)
			*to++ = ':';
	}
	return has_ip4 ? put_ip4(to, bytes + 2 * groups, false, false) : to;
}

static char *put_ip6(char *to, const uint8_t *bytes, const char *extension)
{
	if (extension[0] == 'I' && strchr(extension, 'c'))
		return put_short_ip6(to, bytes);
	for (size_t i = 0; i < IP6_GROUPS; i++) {
		if (i && extension[0] == 'I')
			*to++ = ':';
		to = put_hex_digits(to, group_at(bytes, i), 4);
	}
	return to;
}

static char *put_ip4_as(char *to, const uint8_t *bytes, const char *extension, bool swap)
{
	bool is_little_endian = swap != swap_network;

	return put_ip4(to, bytes, extension[0] == 'i',
		       strchr(extension, 'l') || (strchr(extension, 'h') && is_little_endian));
}

static char *put_socket(char *to, const uint8_t *bytes, const char *extension, bool swap)
{
	uint16_t family = load_u16(bytes, swap);
	bool is_ip6 = family == FAMILY_IP6;

	if (family == FAMILY_IP4)
		to = put_ip4_as(to, bytes + IP4_AT, extension, swap);
	else if (!is_ip6)
		return stpcpy(to, "(einval)");
	else if (strpbrk(extension, "pfs"))
		to = stpcpy(put_ip6(stpcpy(to, "["), bytes + IP6_AT, extension), "]");
	else
		to = put_ip6(to, bytes + IP6_AT, extension);
	if (strchr(extension, 'p'))
		to = put_unsigned(stpcpy(to, ":"), load_u16(bytes + PORT_AT, swap_network));
	if (is_ip6 && strchr(extension, 'f'))
		to = put_unsigned(stpcpy(to, "/"),
				  load_u32(bytes + FLOW_AT, swap_network) & FLOW_MASK);
	if (is_ip6 && strchr(extension, 's'))
		to = put_unsigned(stpcpy(to, "%"), load_u32(bytes + SCOPE_AT, swap));
	return to;
}

static char *put_mac(char *to, const uint8_t *bytes, const char *extension)
{
	for (size_t i = 0; i < MAC_SIZE; i++) {
		if (i && extension[0] == 'M')
			*to++ = extension[1] == 'F' ? '-' : ':';
		to = put_hex_byte(to, bytes[extension[1] == 'R' ? MAC_SIZE - 1 - i : i]);
	}
	return to;
}

static char *put_uuid(char *to, const uint8_t *bytes, char variant)
{
	static const uint8_t guid_order[UUID_SIZE] = { 3, 2, 1,	 0,  5,	 4,  7,	 6,
						       8, 9, 10, 11, 12, 13, 14, 15 };
	char *start = to;

	for (size_t i = 0; i < UUID_SIZE; i++) {
		if (i == 4 || i == 6 || i == 8 || i == 10)
			*to++ = '-';
		to = put_hex_byte(to, bytes[variant == 'l' || variant == 'L' ? guid_order[i] : i]);
	}
	for (; (variant == 'B' || variant == 'L') && start < to; start++)
		*start = (char)toupper((unsigned char)*start);
	return to;
}

static char *put_physical(char *to, const uint8_t *bytes, size_t size, bool swap)
{
	uint64_t value = size == sizeof(uint32_t) ? load_u32(bytes, swap) : load_u64(bytes, swap);

	return put_hex_digits(stpcpy(to, "0x"), value, size == sizeof(uint32_t) ? 8 : 16);
}

bool tp_address_is_known(const char *extension)
{
	if (extension[0] == 'I' || extension[0] == 'i')
		return extension[1] && strchr("46S", extension[1]);
	return extension[0] && strchr("MmUa", extension[0]);
}

void tp_put_address(struct outbuf *out, const char *extension, struct bytes bytes, bool swap)
{
	uint8_t object[LARGEST_OBJECT] = { 0 };
	char *to = out_reserve(out, LONGEST_TEXT + NUMBER_ROOM);

	memcpy(object, bytes.data, MIN(bytes.size, sizeof(object)));
	if (extension[0] == 'M' || extension[0] == 'm')
		to = put_mac(to, object, extension);
	else if (extension[0] == 'U')
		to = put_uuid(to, object, extension[1]);
	else if (extension[0] == 'a')
		to = put_physical(to, object, bytes.size, swap);
	else if (extension[1] == '4')
		to = put_ip4_as(to, object, extension, swap);
	else if (extension[1] == '6')
		to = put_ip6(to, object, extension);
	else
		to = put_socket(to, object, extension, swap);
	out_commit(out, to);
}
