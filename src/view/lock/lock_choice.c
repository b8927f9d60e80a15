#include "view/lock/lock_choice.h"

#include "analysis/locks/kernel_locks.h"
#include "base/text.h"

static void split(const char *list, lock_choice_list *items)
{
	autofree char *copy = xstrdup(list ?: "");

	for (char *rest = copy, *word, *end; (word = strsep(&rest, ", "));) {
		uint64_t address = strtoull(word, &end, 16);

		if (*word)
			vec_push(items,
				 (struct lock_choice_item){ xstrdup(word), *end ? 0 : address });
	}
}

struct error *lock_choice_parse(struct lock_choice *choice,
				const struct contention_options *options)
{
	static const char *const aliases[][2] = { { "percpu-rwsem", "pcpu-sem" },
						  { "mutex-spin", "mutex" } };

	split(options->types, &choice->types);
	split(options->locks, &choice->locks);
	split(options->functions, &choice->functions);
	vec_each(type, &choice->types) {
		for (size_t i = 0; i < ARRAY_SIZE(aliases); i++) {
			if (strcmp(type->text, aliases[i][0]) != 0)
				continue;
			free(type->text);
			type->text = xstrdup(aliases[i][1]);
		}
		if (!is_kernel_lock_type(type->text) && !starts_with(type->text, "futex"))
			return error_new("-Y: there is no type of lock '%s'; choose from spinlock, "
					 "mutex, semaphore, rwlock, rwsem, rt-mutex, rwlock-rt, "
					 "pcpu-sem and futex, or one side, as in rwsem:W",
					 type->text);
	}
	return NULL;
}

/* Whether `text` is `start`, alone or followed by one of `marks`. */
static bool has_stem(const char *text, const char *start, const char *marks)
{
	const char *rest = text ? after_prefix(text, start) : NULL;

	return rest && strchr(marks, *rest);
}

static bool has_type(const struct lock_wait *wait, const struct lock_choice_item *type)
{
	return has_stem(wait->type, type->text, wait->space == LOCK_IN_KERNEL ? ":" : ":-");
}

static bool is_for_lock(const struct lock_wait *wait, const struct lock_choice_item *lock)
{
	return (lock->address && lock->address == wait->address) ||
	       has_stem(wait->name, lock->text, "+");
}

static bool names(const struct frame *frame, const char *part)
{
	return frame && frame->function && strstr(frame->function, part);
}

static bool has_function(const struct lock_wait *wait, const struct lock_choice_item *function)
{
	for (size_t i = 0; wait->path && i < wait->path->depth; i++)
		if (names(wait->path->calls[i].frame, function->text))
			return true;
	for (size_t i = 0; !wait->path && wait->stack && i < wait->stack->depth; i++)
		if (names(wait->stack->frames[i], function->text))
			return true;
	return false;
}

static bool list_admits(lock_choice_list *list, const struct lock_wait *wait,
			bool (*matches)(const struct lock_wait *, const struct lock_choice_item *))
{
	bool admits = !list->count;

	vec_each(item, list)
		if (matches(wait, item))
			admits = item->has_matched = true;
	return admits;
}

bool lock_choice_admits(struct lock_choice *choice, const struct lock_wait *wait)
{
	const struct filter *filter = choice->filter;
	bool has_lock = list_admits(&choice->locks, wait, is_for_lock);
	bool has_caller = list_admits(&choice->functions, wait, has_function);

	return has_lock && has_caller && list_admits(&choice->types, wait, has_type) &&
	       filter_admits_cpu(filter, wait->cpu) &&
	       filter_admits_thread(filter, wait->thread, wait->comm) &&
	       filter_admits_length(filter, wait->whole_length ?: wait->end - wait->start,
				    wait->end) &&
	       filter_admits_stack(filter, wait->stack);
}

void lock_choice_tell_misses(const struct lock_choice *choice, const struct reporter *reporter)
{
	vec_each(lock, &choice->locks)
		if (!lock->has_matched)
			report_warning(reporter, "-L: no wait is for a lock '%s'", lock->text);
	vec_each(function, &choice->functions)
		if (!function->has_matched)
			report_warning(reporter, "-S: no wait has '%s' in its path",
				       function->text);
}

static void free_list(lock_choice_list *list)
{
	vec_each(item, list)
		free(item->text);
	vec_free(list);
}

void lock_choice_free(struct lock_choice *choice)
{
	free_list(&choice->types);
	free_list(&choice->locks);
	free_list(&choice->functions);
}
