#include "view/why/actors.h"

#include "base/compare.h"
#include "base/text.h"
#include "view/why/code.h"

enum {
	LONGEST_WHOLE_ARGUMENTS = 24,
	LONGEST_COMM = 15,
	MOST_WORDS = 200,
	RANK_OF_OPTION_VALUE = 3,
	RANK_OF_FULL_PATH = 4,
	RANK_OF_SETTING = 5,
};

struct cast_member {
	const struct thread *thread;
	const char *comm, *arguments, *root;
	uint64_t root_time; /* of the part that the last three come from */
	uint32_t root_entry;
};

static bool is_cut(struct frame_run run)
{
	const struct frame *root = run.count ? run.frames[run.count - 1] : NULL;

	return !root || !root->binary;
}

static void add_member(struct why_cast *cast, struct why_part part)
{
	vec_extend(&cast->members, (size_t)part.thread->index + 1);

	struct cast_member *member = &cast->members.items[part.thread->index];
	const char *root = is_cut(part.run) ? NULL : run_root(part.run);

	if (!member->thread || (ORDER(!!root, !!member->root) ?: ORDER(part.time, member->root_time)
		     ?: ORDER(member->root_entry, part.entry->index)) > 0)
		*member = (struct cast_member){ part.thread, part.comm, part.arguments,
						root,	     part.time, part.entry->index };
	cast_add_program(cast, part.arguments);
}

void cast_add_program(struct why_cast *cast, const char *arguments)
{
	if (arguments)
		intmap_put(&cast->programs, (uintptr_t)arguments, (void *)arguments);
}

void cast_add(struct why_cast *cast, struct why_group group)
{
	vec_each(part, &group) {
		add_member(cast, *part);
		/* A filter may leave nothing of a thread but its waits for others. */
		if (part->is_handed_over)
			add_member(cast, part_first_wait(part));
	}
}

void cast_free(struct why_cast *cast)
{
	vec_free(&cast->members);
	intmap_free(&cast->programs);
}

uint64_t cast_role(const struct why_cast *cast, const struct thread *thread)
{
	return thread->tid == thread->pid ? 1 : (uintptr_t)cast->members.items[thread->index].root;
}

/* Takes the next word as the shell would find it, with its quotes. It is empty at the end. */
static struct bytes take_word(const char **text)
{
	const char *start = *text + strspn(*text, " "), *at = start;

	for (bool is_quoted = false; *at && (is_quoted || *at != ' '); at++)
		if (*at == '\'')
			is_quoted = !is_quoted;
		else if (*at == '\\' && !is_quoted && at[1])
			at++;
	*text = at;
	return (struct bytes){ (const uint8_t *)start, (size_t)(at - start) };
}

static bool are_same(struct bytes a, struct bytes b)
{
	return a.size == b.size && (!a.size || !memcmp(a.data, b.data, a.size));
}

static bool word_starts(struct bytes word, const char *prefix)
{
	return word.size >= strlen(prefix) && !memcmp(word.data, prefix, strlen(prefix));
}

/* Of a path, its last name. */
static struct bytes last_name(struct bytes word)
{
	const uint8_t *slash = word.size > 1 ? memrchr(word.data, '/', word.size - 1) : NULL;

	if (!slash || word.data[0] == '\'' || memchr(word.data, '=', word.size))
		return word;
	return (struct bytes){ slash + 1, word.size - (size_t)(slash + 1 - word.data) };
}

/* How many runs of the same program have this word too; with an empty one, how many there are.
 * It stops once it is past `enough`. */
static size_t count_sharers(const struct why_cast *cast, struct bytes program, struct bytes wanted,
			    size_t enough)
{
	size_t count = 0;

	intmap_each(slot, (struct intmap *)&cast->programs) {
		const char *text = slot->value;
		struct bytes word = take_word(&text);

		if (!are_same(last_name(word), program))
			continue;
		while (word.size && !are_same(word, wanted))
			word = take_word(&text);
		count += are_same(word, wanted);
		if (count > enough)
			break;
	}
	return count;
}

/* Lower for a word that is likelier to say what a step makes or reads. */
static int word_rank(struct bytes word, struct bytes before)
{
	struct bytes name = last_name(word);

	if (word_starts(word, "/tmp/cc") || word_starts(word, "-") ||
	    memchr(word.data, '=', word.size) || memchr(word.data, ' ', word.size))
		return RANK_OF_SETTING;
	if (before.size == 2 && word_starts(before, "-o"))
		return 0;
	if (word_starts(word, "/"))
		return RANK_OF_FULL_PATH;
	if (name.size > 1 && memchr(name.data + 1, '.', name.size - 1))
		return 1;
	return word_starts(before, "-") ? RANK_OF_OPTION_VALUE : 2;
}

/* The argument that the fewest of the program's other runs share; empty if there is none. */
static struct bytes telling_word(const struct why_cast *cast, struct bytes program,
				 const char *text)
{
	struct bytes best = { 0 }, before = program;
	size_t best_sharers = SIZE_MAX;
	int best_rank = 0;

	for (int i = 0; i < MOST_WORDS; i++) {
		struct bytes word = take_word(&text);

		if (!word.size)
			break;

		size_t sharers = count_sharers(cast, program, word, best_sharers);
		int rank = word_rank(word, before);

		if ((ORDER(sharers, best_sharers) ?: ORDER(rank, best_rank)
			     ?: rank == 1 ? ORDER(last_name(word).size, best.size)
					  : 0) < 0) {
			best = last_name(word);
			best_sharers = sharers;
			best_rank = rank;
		}
		before = word;
	}
	/* A setting, or a file read by its full path, is only of use to tell runs apart. */
	if (best_rank >= RANK_OF_OPTION_VALUE &&
	    count_sharers(cast, program, (struct bytes){ 0 }, best_sharers) == best_sharers)
		return (struct bytes){ 0 };
	return best;
}

const char *cast_process_name(const struct why_cast *cast, const char *arguments)
{
	scoped(outbuf_free) struct outbuf name = { 0 };
	const char *rest = arguments;
	struct bytes program = last_name(take_word(&rest));

	if (ends_with(arguments, " [too short to be read]"))
		rest = "";
	out_bytes(&name, program.data, program.size);
	for (const char *text = rest; *text;) {
		struct bytes word = last_name(take_word(&text));

		out_char(&name, ' ');
		out_bytes(&name, word.data, word.size);
	}
	if (name.size > LONGEST_WHOLE_ARGUMENTS && *rest) {
		struct bytes word = telling_word(cast, program, rest);

		name.size = program.size + !!word.size;
		out_bytes(&name, word.data, word.size);
	}
	return arena_string(cast->arena, name.data, name.size);
}

/* Whether the thread still has the name that it got from its program. */
static bool is_named_as_program(const char *comm, const char *arguments)
{
	struct bytes program = last_name(take_word(&arguments));

	return word_starts(program, comm) &&
	       (strlen(comm) == program.size || strlen(comm) == LONGEST_COMM);
}

/* With one program, the heading has said what its arguments are. */
bool cast_goes_by_arguments(const struct why_cast *cast, const char *comm, const char *arguments)
{
	return !cast->hides_arguments && arguments && cast->programs.count > 1 &&
	       is_named_as_program(comm, arguments);
}

const char *cast_program_name(const struct why_cast *cast, const char *comm, const char *arguments)
{
	if (cast->hides_arguments || !arguments || !is_named_as_program(comm, arguments))
		return comm;

	struct bytes program = last_name(take_word(&arguments));

	return arena_string(cast->arena, (const char *)program.data, program.size);
}

const char *cast_role_name(const struct why_cast *cast, const char *comm, const char *root)
{
	bool is_inherited = false, has_role = false, has_other_role = false;

	vec_each(member, &cast->members) {
		if (!member->thread || !root || strcmp(member->comm, comm))
			continue;

		bool is_main = member->thread->tid == member->thread->pid;

		is_inherited |= is_main ||
				(member->arguments && is_named_as_program(comm, member->arguments));
		if (!is_main && member->root) {
			has_role |= member->root == root;
			has_other_role |= member->root != root;
		}
	}
	return is_inherited && has_role && has_other_role && !strpbrk(root, "(<{") ? root : NULL;
}

/* By its name alone if `arguments` is NULL. */
static bool has_namesake(const struct why_cast *cast, const struct thread *thread, const char *comm,
			 const char *arguments)
{
	vec_each(member, &cast->members)
		if (member->thread && member->thread != thread && member->comm == comm &&
		    (!arguments || member->arguments == arguments))
			return true;
	return false;
}

struct why_actor cast_actor(const struct why_cast *cast, struct why_group group)
{
	const struct why_part *first = group.items;
	struct why_actor actor = { .comm = first->comm };
	const char *arguments = first->arguments;
	const char *root = cast->members.items[first->thread->index].root;
	VEC(int32_t) tids = { 0 }, pids = { 0 };

	vec_each(part, &group) {
		vec_push(&tids, part->thread->tid);
		vec_push(&pids, part->thread->pid);
		if (part->comm != first->comm)
			actor.comm = NULL;
		if (part->arguments != first->arguments)
			arguments = NULL;
		if (cast->members.items[part->thread->index].root != root)
			root = NULL;
	}
	actor.thread_count = vec_sort_distinct(&tids, compare_i32);
	actor.process_count = vec_sort_distinct(&pids, compare_i32);
	actor.tids = arena_copy(cast->arena, tids.items, tids.count * sizeof(*tids.items));
	vec_free(&tids);
	vec_free(&pids);

	/* One thread goes by the program that it spent most in, if it ran several. */
	const struct cast_member *member = &cast->members.items[first->thread->index];
	const char *comm = actor.comm;

	if (actor.thread_count == 1 && (!comm || (!arguments && comm == member->comm))) {
		comm = member->comm;
		arguments = member->arguments;
	}
	if (!comm)
		return actor;

	bool by_arguments = cast_goes_by_arguments(cast, comm, arguments);

	actor.name = cast_role_name(cast, comm, root);
	if (!actor.name)
		actor.name = by_arguments ? cast_process_name(cast, arguments)
					  : cast_program_name(cast, comm, arguments);
	actor.is_ambiguous =
		actor.thread_count == 1 &&
		has_namesake(cast, first->thread, comm, by_arguments ? arguments : NULL);
	return actor;
}
