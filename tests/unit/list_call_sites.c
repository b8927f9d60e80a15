/* list_call_sites COMMAND|PID TEXT...: what `--calls TEXT` would probe, as a paragraph each. */
#include <stdio.h>

#include "analysis/sites/call_sites.h"

void out_of_memory(void)
{
	abort();
}

static void print_warning(void *self, const char *message)
{
	printf("warning\t%s\n", message);
}

static void print_code(const struct timed_code *timed)
{
	static const char *const kinds[] = {
		[SITE_ENTRY] = "entry",	   [SITE_RETURN] = "return",
		[SITE_TAIL_CALL] = "tail", [SITE_CALLEE_RETURN] = "callee",
		[SITE_LOOP] = "loop",	   [SITE_MAYBE_TAIL_CALL] = "maybe",
	};

	printf("name\t%s\n", timed->name);
	if (timed->kind == TIMED_TRACEPOINTS)
		printf("event\t%s\nevent\t%s\n", timed->first_event, timed->second_event);
	else
		printf("path\t%s\n", timed->path);
	if (timed->goroutine_register)
		printf("goroutine\t%s\n", timed->goroutine_register);
	vec_each(site, &timed->sites) {
		printf("%s%s\t%#" PRIx64 "\n", kinds[site->kind], site->path ? " elsewhere" : "",
		       site->offset);
		if (site->path)
			printf("elsewhere\t%s\n", site->path);
		if (site->semaphore)
			printf("semaphore\t%#" PRIx64 "\n", site->semaphore);
	}
}

int main(int count, char **words)
{
	struct site_scope scope = { words[1], (pid_t)strtol(words[1], NULL, 10) };

	for (int i = 2; i < count; i++) {
		struct timed_codes found = { 0 };
		struct error *error = timed_codes_find(
			words[i], &scope, &(struct reporter){ .warn = print_warning }, &found);

		if (error)
			printf("error\t%s\n", error->message);
		else
			vec_each(timed, &found.list)
				print_code(timed);
		putchar('\n');
		error_free(error);
		timed_codes_free(&found);
	}
	return 0;
}
