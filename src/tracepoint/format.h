/* The layout of a tracepoint's payload, as the recorded kernel published it. Immutable. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"

enum tp_kind {
	TP_INTEGER,
	TP_STRING, /* an array of char */
	TP_ARRAY,  /* of anything else, in elements of `element_size` */
};

enum tp_storage {
	TP_IN_PLACE,
	TP_DATA_LOC, /* a u32 here gives the length, and the offset from the payload's start */
	TP_REL_LOC,  /* likewise, with the offset from this field's end */
};

/* The bits of common_flags for a hard and a soft interrupt. */
enum {
	TP_IN_INTERRUPT = 0x08 | 0x10
};

struct tp_field {
	const char *name;
	const char *type; /* as declared, without the name: "const char *", "char[16]" */
	uint32_t offset, size, element_size;
	enum tp_kind kind;
	enum tp_storage storage;
	bool is_signed, is_pointer, is_long;
	bool swap;
};

struct tp_format {
	const char *system, *name;
	uint32_t id;
	const struct tp_field *fields; /* the common_ ones first */
	uint32_t field_count, common_count;
	const char *print_text; /* what follows "print fmt: " */
	const struct tp_catalog *catalog;
};

/* NULL if there is none. Look a field up once per event, not per sample. */
const struct tp_field *tp_format_field(const struct tp_format *format, const char *name);

/* An integer of 1, 2, 4 or 8 bytes, extended to 64 bits. */
static inline uint64_t tp_load(const uint8_t *at, uint32_t size, bool is_signed, bool swap)
{
	switch (size) {
	case 8:
		return load_u64(at, swap);
	case 4:
		return is_signed ? (uint64_t)(int32_t)load_u32(at, swap) : load_u32(at, swap);
	case 2:
		return is_signed ? (uint64_t)(int16_t)load_u16(at, swap) : load_u16(at, swap);
	case 1:
		return is_signed ? (uint64_t)(int8_t)*at : *at;
	default:
		return 0;
	}
}

/* 0 if the payload is too short to hold the field. */
static inline uint64_t tp_field_integer(const struct tp_field *field, struct bytes payload)
{
	if (unlikely((uint64_t)field->offset + field->size > payload.size))
		return 0;
	return tp_load(payload.data + field->offset, field->size, field->is_signed, field->swap);
}

/* The field's bytes wherever they are stored, cut to the payload. */
struct bytes tp_field_bytes(const struct tp_field *field, struct bytes payload);
/* Likewise, up to the first NUL. */
struct bytes tp_field_string(const struct tp_field *field, struct bytes payload);
