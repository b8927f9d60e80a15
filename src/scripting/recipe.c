#include "scripting/recipe.h"

#include <unistd.h>

#include "base/files.h"
#include "base/outbuf.h"

enum {
	LONGEST_SOURCE = 1 << 20
};

/* Up to the user's own arguments or the line's end. Returns NULL if it would take a shell. */
static char *copy_options(const char *at)
{
	struct outbuf plain = { 0 };

	for (; *at && *at != '\n' && *at != '$'; at++) {
		if (at[0] == '\\' && at[1] == '\n')
			at++;
		else if (*at != '"')
			out_char(&plain, *at);
	}

	char *options = *at != '$' || at[1] == '@' ? xstrdup(outbuf_string(&plain)) : NULL;

	outbuf_free(&plain);
	return options;
}

struct error *recipe_read(const char *script_path, char **text, recipe_words *words)
{
	const char *file = strrchr(script_path, '/') + 1;
	int name_length = (int)strcspn(file, ".");
	autofree char *wrapper = xasprintf("%.*sbin/%.*s-record", (int)(file - script_path),
					   script_path, name_length, file);
	bool is_perfs = !access(wrapper, R_OK);
	const char *marker = is_perfs ? "perf record" : "\n# Needs: dwell record";
	scoped(outbuf_free) struct outbuf source = { 0 };

	TRY(read_file(is_perfs ? wrapper : script_path, LONGEST_SOURCE, &source));

	const char *found = strstr(outbuf_string(&source), marker);

	*text = found ? copy_options(found + strlen(marker)) : NULL;
	if (!*text)
		return error_new("%.*s does not say what to record; record it yourself, and then "
				 "the script is run with -s",
				 name_length, file);
	for (char *rest = *text, *word; (word = strtok_r(rest, " \t", &rest));)
		vec_push(words, word);
	return NULL;
}
