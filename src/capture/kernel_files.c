#include "capture/kernel_files.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/compare.h"
#include "base/files.h"

enum {
	LONGEST_TEXT = 1 << 28
};

#define FORMAT_PATH(path, format)                                                                  \
	do {                                                                                       \
		va_list arguments;                                                                 \
		va_start(arguments, format);                                                       \
		vsnprintf(path, sizeof(path), format, arguments);                                  \
		va_end(arguments);                                                                 \
	} while (0)

char *kernel_text(const char *format, ...)
{
	scoped(outbuf_free) struct outbuf text = { 0 };
	char path[PATH_MAX];

	FORMAT_PATH(path, format);
	struct error *error = read_file(path, LONGEST_TEXT, &text);

	if (error) {
		int code = error->code;

		error_free(error);
		errno = code;
		return NULL;
	}
	return xstrndup(text.data, text.size - (text.size && text.data[text.size - 1] == '\n'));
}

int64_t kernel_number(int64_t otherwise, const char *format, ...)
{
	char path[PATH_MAX], *end;

	FORMAT_PATH(path, format);
	autofree char *text = kernel_text("%s", path);

	if (!text)
		return otherwise;
	int64_t number = strtoll(text, &end, 10);

	return end == text ? otherwise : number;
}

char *kernel_text_field(const char *text, const char *key)
{
	size_t length = strlen(key);

	for (const char *line = text; line; line = strchr(line, '\n')) {
		line += *line == '\n';
		if (strncmp(line, key, length) != 0)
			continue;
		const char *value = line + length + strspn(line + length, " \t");

		if (*value++ == ':') {
			value += strspn(value, " \t");
			return xstrndup(value, strcspn(value, "\n"));
		}
	}
	return NULL;
}

name_list kernel_folder(const char *format, ...)
{
	name_list names = { 0 };
	char path[PATH_MAX];

	FORMAT_PATH(path, format);
	DIR *folder = opendir(path);

	if (!folder)
		return names;
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (*entry->d_name != '.')
			vec_push(&names, xstrdup(entry->d_name));
	closedir(folder);
	vec_sort(&names, compare_strings);
	return names;
}

void names_free(name_list *names)
{
	vec_each(name, names)
		free(*name);
	vec_free(names);
}
