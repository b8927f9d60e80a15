#include "scripting/language.h"

#include <ctype.h>
#include <dirent.h>
#include <dlfcn.h>
#include <unistd.h>

#include "base/files.h"
#include "base/module_home.h"

enum {
	LONGEST_BUNDLED_SCRIPT = 1 << 20
};

static const struct language languages[] = {
	{ "Python", "python", "py", "__", "Perf-Trace-Util/lib/Perf/Trace", "python3-dev" },
	{ "Perl", "perl", "pl", "::", "Perf-Trace-Util/lib", "libperl-dev", .is_perl = true },
};

#define languages_each(language)                                                                   \
	for (const struct language *language = languages;                                          \
	     language < languages + ARRAY_SIZE(languages); language++)

static const struct language *find_language(const char *name)
{
	languages_each(language) if (!strcasecmp(name, language->name) ||
				     !strcasecmp(name, language->extension)) return language;
	return NULL;
}

struct error *language_named(const char *name, const struct language **language)
{
	*language = find_language(name);
	return *language ? NULL : error_new("scripts are in python or perl, not in '%s'", name);
}

const struct language *language_of_file(const char *path)
{
	const char *dot = strrchr(path, '.');

	return dot ? find_language(dot + 1) : NULL;
}

void languages_describe(struct outbuf *out)
{
	out_text(out, "Languages, for -s [LANGUAGE:]FILE.EXTENSION:\n");
	languages_each(language)
		out_printf(out, "  %-8s.%s\n", language->title, language->extension);
}

const char *script_event_name(const struct language *language, const struct tp_format *format,
			      struct strpool *strings)
{
	autofree char *name =
		xasprintf("%s%s%s", format->system, language->separator, format->name);

	return strpool_add(strings, name);
}

char *script_identifier(const char *name)
{
	char *identifier =
		xasprintf("%s%s", isdigit((unsigned char)*name) || !*name ? "_" : "", name);

	for (char *at = identifier; *at; at++)
		if (!isascii(*at) || !isalnum((unsigned char)*at))
			*at = '_';
	return identifier;
}

char *script_handler_name(const struct language *language, const struct tp_format *format)
{
	autofree char *system = script_identifier(format->system);
	/* Only the start of the whole name must be no digit. */
	autofree char *prefixed = xasprintf("_%s", format->name);
	autofree char *event = script_identifier(prefixed);

	return xasprintf("%s%s%s", system, language->separator, event + 1);
}

struct error *script_home(char **home)
{
	struct error *error = module_home("src/scripting", home);

	return error ? error_wrap(error, "cannot run scripts") : NULL;
}

/* `only` is the language that was asked for, or NULL. */
static char *find_bundled(const char *home, const char *name, const struct language *only)
{
	languages_each(language)
	{
		autofree char *path =
			strchr(name, '.')
				? xasprintf("%s/scripts/%s/%s", home, language->name, name)
				: xasprintf("%s/scripts/%s/%s.%s", home, language->name, name,
					    language->extension);

		if ((!only || only == language) && !access(path, R_OK))
			return xstrdup(path);
	}
	return NULL;
}

static char *find_installed(const char *home, const char *name, const struct language *only)
{
	const char *const homes[] = { home, getenv("PERF_EXEC_PATH"), "/usr/lib/perf-core",
				      "/usr/libexec/perf-core" };
	char *path = NULL;

	for (size_t i = 0; !path && i < ARRAY_SIZE(homes); i++)
		path = homes[i] ? find_bundled(homes[i], name, only) : NULL;
	return path;
}

char *script_installed(const char *home, const char *name)
{
	return strchr(name, '/') ? NULL : find_installed(home, name, NULL);
}

struct error *script_find(const char *home, const char *wanted, const struct language **language,
			  char **path)
{
	size_t prefix_length = strcspn(wanted, ":");
	autofree char *prefix = xstrndup(wanted, prefix_length);

	*language = wanted[prefix_length] ? find_language(prefix) : NULL;

	const char *file = *language ? wanted + prefix_length + 1 : wanted;

	if (!access(file, F_OK) || strchr(file, '/'))
		*path = xstrdup(file);
	else if (!(*path = find_installed(home, file, *language)))
		return error_new("there is no script '%s' here, nor among those that "
				 "'dwell script -l' lists",
				 file);

	if (!*language && !(*language = language_of_file(*path)))
		return error_new("%s ends in neither .py nor .pl: write python:%s or perl:%s", file,
				 file, file);
	return NULL;
}

/* A script's first line is a comment or a docstring that says what it does. */
static struct error *describe_script(const char *path, struct outbuf *out)
{
	scoped(outbuf_free) struct outbuf contents = { 0 };

	TRY(read_file(path, LONGEST_BUNDLED_SCRIPT, &contents));

	const char *text = outbuf_string(&contents);

	text += strspn(text, "#\" ");
	out_printf(out, "  %-24s%.*s\n", strrchr(path, '/') + 1, (int)strcspn(text, "\"\n"), text);
	return NULL;
}

struct error *scripts_describe(const char *home, struct outbuf *out)
{
	out_text(out, "List of available trace scripts:\n");
	languages_each(language)
	{
		autofree char *folder = xasprintf("%s/scripts/%s", home, language->name);
		autofree struct dirent **entries = NULL;
		int count = scandir(folder, &entries, NULL, alphasort);
		struct error *error = count < 0 ? error_errno("cannot list %s", folder) : NULL;

		for (int i = 0; i < count; i++) {
			autofree struct dirent *entry = entries[i];
			autofree char *path = xasprintf("%s/%s", folder, entry->d_name);
			const char *dot = strrchr(entry->d_name, '.');

			if (dot && !strcmp(dot + 1, language->extension))
				error = error_first(error, describe_script(path, out));
		}
		TRY(error);
	}
	return NULL;
}

static char *module_path(const char *home, const struct language *language)
{
	return xasprintf("%s/%s.so", home, language->name);
}

bool language_can_load(const char *home, const struct language *language)
{
	autofree char *path = module_path(home, language);

	/* Local, because every engine exports the same name. */
	return dlopen(path, RTLD_LAZY | RTLD_LOCAL);
}

struct error *language_load(const char *home, const struct language *language,
			    const struct script_engine **engine)
{
	autofree char *path = module_path(home, language);

	if (access(path, F_OK))
		return error_new("this dwell was built without %s: install %s and build it again",
				 language->title, language->package);

	/* Global, because the interpreter's own extensions look for its symbols there. */
	void *module = dlopen(path, RTLD_NOW | RTLD_GLOBAL);

	*engine = module ? dlsym(module, SCRIPT_ENGINE_SYMBOL) : NULL;
	return *engine ? NULL : error_new("cannot load %s: %s", language->title, dlerror());
}
