/* Thrift's compact protocol, as much of it as Parquet's metadata takes. Write-only. */
#pragma once

#include "base/binary_out.h"

enum thrift_type {
	THRIFT_FALSE = 2,
	THRIFT_BYTE = 3,
	THRIFT_I32 = 5,
	THRIFT_I64 = 6,
	THRIFT_BINARY = 8,
	THRIFT_LIST = 9,
	THRIFT_STRUCT = 12,
};

/* One struct being written. Its fields must come in rising order, at most 15 apart. */
struct thrift {
	struct outbuf *out;
	unsigned last_field;
};

static inline void out_zigzag(struct outbuf *out, int64_t value)
{
	out_varint(out, (uint64_t)value << 1 ^ (uint64_t)(value >> 63));
}

/* A boolean is all in this. */
static inline void thrift_field(struct thrift *self, unsigned field, enum thrift_type type)
{
	out_char(self->out, (char)((field - self->last_field) << 4 | type));
	self->last_field = field;
}

static inline void thrift_i32(struct thrift *self, unsigned field, size_t value)
{
	thrift_field(self, field, THRIFT_I32);
	out_zigzag(self->out, (int32_t)value);
}

static inline void thrift_i64(struct thrift *self, unsigned field, uint64_t value)
{
	thrift_field(self, field, THRIFT_I64);
	out_zigzag(self->out, (int64_t)value);
}

static inline void thrift_binary(struct thrift *self, unsigned field, const void *data, size_t size)
{
	thrift_field(self, field, THRIFT_BINARY);
	out_varint(self->out, size);
	out_bytes(self->out, data, size);
}

/* The elements follow, with no field headers of their own. */
static inline void thrift_list(struct thrift *self, unsigned field, enum thrift_type type,
			       size_t count)
{
	const size_t long_form = 15;

	thrift_field(self, field, THRIFT_LIST);
	out_char(self->out, (char)(MIN(count, long_form) << 4 | type));
	if (count >= long_form)
		out_varint(self->out, count);
}

static inline struct thrift thrift_struct(struct thrift *self, unsigned field)
{
	thrift_field(self, field, THRIFT_STRUCT);
	return (struct thrift){ self->out };
}

static inline void thrift_end(struct thrift *self)
{
	out_char(self->out, 0);
}

static inline void thrift_empty_struct(struct thrift *self, unsigned field)
{
	thrift_field(self, field, THRIFT_STRUCT);
	thrift_end(self);
}
