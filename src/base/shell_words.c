#include "base/shell_words.h"

#include <ctype.h>

static bool needs_quotes(struct bytes word)
{
	for (size_t i = 0; i < word.size; i++)
		if (isascii(word.data[i]) && !isalnum(word.data[i]) &&
		    !strchr("%+,-./:=@_", word.data[i]))
			return true;
	return !word.size;
}

void out_shell_word(struct outbuf *out, struct bytes word)
{
	const char *quote = needs_quotes(word) ? "'" : "";

	out_text(out, out->size ? " " : "");
	out_text(out, quote);
	for (size_t i = 0; i < word.size; i++)
		if (word.data[i] == '\'')
			out_text(out, "'\\''");
		else
			out_char(out, (char)word.data[i]);
	out_text(out, quote);
}
