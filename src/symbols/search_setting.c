#include "symbols/search_setting.h"

#include <sys/utsname.h>

#include "base/outbuf.h"
#include "base/text.h"
#include "symbols/cache_store.h"

static bool is_recorded_system(const struct recorded_system *system)
{
	struct utsname host;

	return system->release && !uname(&host) && !strcmp(system->release, host.release) &&
	       system->arch == arch_from_name(host.machine);
}

void search_setting_init(struct search_setting *setting, const struct symbol_options *options,
			 const struct recorded_system *system)
{
	char *cache = options->symfs ? xstrdup(options->symfs) : cache_default_root();

	*setting = (struct search_setting){
		.options = *options,
		.system = *system,
		.is_same_system = !options->symfs && is_recorded_system(system),
	};
	if (cache)
		vec_push(&setting->caches, cache);
	if (options->symfs)
		vec_push(&setting->caches, rooted_path(setting, "/.debug"));
}

void search_setting_free(struct search_setting *setting)
{
	vec_each(cache, &setting->caches)
		free((void *)*cache);
	vec_free(&setting->caches);
}

char *rooted_path(const struct search_setting *setting, const char *path)
{
	return setting->options.symfs ? path_under(setting->options.symfs, path) : xstrdup(path);
}

char *path_under(const char *root, const char *path)
{
	scoped(outbuf_free) struct outbuf inner = { 0 };

	for (size_t length; *path; path += length + (path[length] == '/')) {
		length = strcspn(path, "/");
		if (length == 2 && !strncmp(path, "..", length)) {
			while (inner.size && inner.data[--inner.size] != '/')
				;
		} else if (length && (length > 1 || path[0] != '.')) {
			out_char(&inner, '/');
			out_bytes(&inner, path, length);
		}
	}
	return xasprintf("%s%s", root, outbuf_string(&inner));
}

char *path_in_cache(const char *root, const struct build_id *id, const char *suffix)
{
	char text[BUILD_ID_TEXT_SIZE];

	build_id_text(id, text);
	return xasprintf("%s/.build-id/%.2s/%s%s", root, text, text + 2, suffix);
}

char *undeleted_path(const char *path)
{
	static const char suffix[] = " (deleted)";
	size_t length = strlen(path);

	if (length > strlen(suffix) && ends_with(path, suffix))
		length -= strlen(suffix);
	return xstrndup(path, length);
}
