#include "query/sql/unsigned.h"

#include <ctype.h>

void result_address(sqlite3_context *context, uint64_t value)
{
	char text[2 + NUMBER_ROOM];

	sqlite3_result_text(context, text, (int)(put_address(text, value) - text),
			    SQLITE_TRANSIENT);
}

void result_unsigned(sqlite3_context *context, uint64_t value)
{
	if (value & TOP_BIT)
		result_address(context, value);
	else
		sqlite3_result_int64(context, (int64_t)value);
}

int bind_unsigned(sqlite3_stmt *statement, int parameter, uint64_t value)
{
	char text[2 + NUMBER_ROOM];

	if (!(value & TOP_BIT))
		return sqlite3_bind_int64(statement, parameter, (int64_t)value);
	return sqlite3_bind_text(statement, parameter, text, (int)(put_address(text, value) - text),
				 SQLITE_TRANSIENT);
}

bool parse_address(const char *text, size_t length, uint64_t *value)
{
	if (length < 3 || length > HIGH_UNSIGNED_LENGTH || text[0] != '0' ||
	    (text[1] | 0x20) != 'x')
		return false;
	*value = 0;
	for (size_t i = 2; i < length; i++) {
		if (!isxdigit((unsigned char)text[i]))
			return false;
		*value = *value << 4 | ((text[i] & 0xf) + (text[i] > '9' ? 9 : 0));
	}
	return true;
}
