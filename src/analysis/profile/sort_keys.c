#include "analysis/profile/sort_keys.h"

#include "analysis/profile/profile_texts.h"

static const struct sort_key known_keys[] = {
	{ "comm", "Command", KEY_COMM },
	{ "pid", "    Pid:Command",
	  KEY_THREAD }, /* as in perf, where it has always meant threads */
	{ "tid", "    Tid:Command", KEY_THREAD },
	{ "tgid", "   Tgid", KEY_PROCESS },
	{ "cpu", "CPU", KEY_CPU },
	{ "event", "Event", KEY_EVENT },
	{ "dso", "Shared Object", KEY_DSO },
	{ "sym", "Symbol", KEY_SYMBOL },
	{ "symbol", "Symbol", KEY_SYMBOL },
	{ "user_sym", "User Symbol", KEY_USER_SYMBOL },
	{ "srcline", "Source:Line", KEY_SOURCE_LINE },
	{ "srcfile", "Source File", KEY_SOURCE_FILE },
	{ TRACE_TEXT, "Trace output", KEY_TRACE },
	{ "syscall", "System Call", KEY_LABEL, LABEL_SYSCALL },
	{ "errno", "Errno", KEY_LABEL, LABEL_ERRNO },
	{ "file", "File", KEY_LABEL, LABEL_FILE },
	{ "state", "State", KEY_LABEL, LABEL_STATE },
	{ "waker", "Waker", KEY_LABEL, LABEL_WAKER },
	{ "call_site", "Call Site", KEY_LABEL, LABEL_CALL_SITE },
	{ "cache", "Cache", KEY_LABEL, LABEL_CACHE },
};

/*
 * The leaf of a labelled span is the same few kernel functions every time, so its rows go by the
 * labels. The first whose labels the weight has is its default.
 */
static const struct {
	unsigned labels;
	const char *keys;
} labelled_defaults[] = {
	{ 1 << LABEL_STATE, "comm,state,user_sym" },
	{ 1 << LABEL_SYSCALL | 1 << LABEL_FILE, "comm,syscall,file" },
	{ 1 << LABEL_SYSCALL, "comm,syscall" },
	{ 1 << LABEL_CALL_SITE | 1 << LABEL_CACHE, "comm,call_site,cache" },
	{ 1 << LABEL_CALL_SITE, "comm,call_site" },
};

const char *label_name(enum label label)
{
	const struct sort_key *key = known_keys;

	while (key->kind != KEY_LABEL || key->index != label)
		key++;
	return key->name;
}

static bool has_only_tracepoints(const struct header *header)
{
	vec_each(event, &header->events)
		if (!(*event)->format || !event_has(*event, PERF_SAMPLE_RAW))
			return false;
	return header->events.count;
}

const char *sort_keys_default(const struct header *header, const struct weight *weight,
			      bool by_function)
{
	for (size_t i = 0; i < ARRAY_SIZE(labelled_defaults) && !by_function; i++)
		if (!(labelled_defaults[i].labels & ~weight->labels))
			return labelled_defaults[i].keys;
	if (!strcmp(weight->name, DEFAULT_WEIGHT) && has_only_tracepoints(header))
		return TRACE_TEXT;
	return "comm,dso,sym";
}

static bool suits(const struct sort_key *key, const struct weight *weight)
{
	if (key->kind == KEY_LABEL)
		return weight->labels >> key->index & 1;
	return weight->is_per_event || (key->kind != KEY_EVENT && key->kind != KEY_TRACE);
}

static const struct tp_field *find_field(const struct header *header, const char *name)
{
	const struct tp_field *field = NULL;

	vec_each(event, &header->events)
		if (!field)
			field = profile_text_field(*event, name);
	return field;
}

static struct error *unsuited_key(const struct sort_key *key, const struct weight *weight)
{
	scoped(outbuf_free) struct outbuf names = { 0 };
	weight_list known = weights_known();

	vec_each(other, &known)
		if (suits(key, *other) && !weight_takes_argument(*other))
			out_printf(&names, "%s%s", names.size ? " or " : "; it goes with --weight ",
				   (*other)->name);
	vec_free(&known);
	return error_new("the weight %s has no sort key '%s'%s", weight->name, key->name,
			 outbuf_string(&names));
}

static struct error *unknown_key(const char *name, const struct weight *weight)
{
	scoped(outbuf_free) struct outbuf names = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(known_keys); i++)
		if (suits(&known_keys[i], weight))
			out_printf(&names, "%s%s", names.size ? ", " : "", known_keys[i].name);
	return error_new("there is no sort key '%s'; choose from %s%s", name, outbuf_string(&names),
			 weight->is_per_event ? " and the fields of the recorded tracepoints" : "");
}

static struct error *find_key(const char *name, const struct header *header,
			      const struct weight *weight, struct sort_key *key)
{
	const struct tp_field *field = weight->is_per_event ? find_field(header, name) : NULL;
	const struct sort_key *known = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(known_keys); i++)
		if (!strcmp(known_keys[i].name, name))
			known = &known_keys[i];
	if (known && suits(known, weight))
		*key = *known;
	else if (field)
		*key = (struct sort_key){ name, field->name, KEY_FIELD };
	else
		return known ? unsuited_key(known, weight) : unknown_key(name, weight);
	return NULL;
}

static bool is_listed(const sort_keys *keys, const struct sort_key *wanted)
{
	vec_each(key, keys)
		if (key->kind == wanted->kind && key->index == wanted->index &&
		    (key->kind != KEY_FIELD || key->name == wanted->name))
			return true;
	return false;
}

struct error *sort_keys_parse(const char *list, struct session *session,
			      const struct weight *weight, sort_keys *keys)
{
	static const char separators[] = ", ";

	for (list += strspn(list, separators); *list; list += strspn(list, separators)) {
		size_t length = strcspn(list, separators);
		struct sort_key key = { 0 };

		TRY(find_key(strpool_intern(session->strings, list, length), session->header,
			     weight, &key));
		if (!is_listed(keys, &key))
			vec_push(keys, key);
		list += length;
	}
	return keys->count ? NULL : error_new("--sort needs at least one key");
}

void sort_keys_require(sort_keys *keys, struct profile_options *options)
{
	static const unsigned dimensions[] = {
		[KEY_COMM] = KEEP_COMM,		[KEY_THREAD] = KEEP_THREAD,
		[KEY_PROCESS] = KEEP_THREAD,	[KEY_CPU] = KEEP_CPU,
		[KEY_USER_SYMBOL] = KEEP_STACK, [KEY_DSO] = KEEP_FRAME,
		[KEY_SYMBOL] = KEEP_FRAME,	[KEY_SOURCE_LINE] = KEEP_FRAME,
		[KEY_SOURCE_FILE] = KEEP_FRAME, [KEY_EVENT] = KEEP_EVENT,
	};

	vec_each(key, keys) {
		options->dimensions |= dimensions[key->kind];
		options->shown_code |= (key_is_of_frame(key) ? SHOWS_FRAME : 0) |
				       (key->kind == KEY_DSO ? SHOWS_MODULE : 0) |
				       (key->kind == KEY_USER_SYMBOL ? SHOWS_USER_FRAME : 0);
		if (key->kind == KEY_LABEL)
			options->labels |= 1U << key->index;
		if (key->kind == KEY_TRACE || key->kind == KEY_FIELD) {
			key->index = (unsigned)options->texts.count;
			vec_push(&options->texts, key->name);
		}
	}
}

bool sort_keys_have(const sort_keys *keys, enum key_kind kind)
{
	vec_each(key, keys)
		if (key->kind == kind)
			return true;
	return false;
}

bool sort_keys_have_frames(const sort_keys *keys)
{
	vec_each(key, keys)
		if (key_is_of_frame(key))
			return true;
	return false;
}

static struct key_value user_symbol(const struct stack *stack, struct code_places *places)
{
	const struct frame *frame = stack_user_frame(stack);

	return (struct key_value){ .place = frame ? places_find(places, frame) : NULL };
}

struct key_value cell_of_entry(const struct sort_key *key, const struct tally *tally,
			       const struct profile_entry *entry, struct code_places *places)
{
	switch (key->kind) {
	case KEY_COMM:
		return (struct key_value){ .text = entry->comm };
	case KEY_THREAD:
		return (struct key_value){ entry->thread->last_comm, .number = entry->thread->tid };
	case KEY_PROCESS:
		return (struct key_value){ .number = entry->thread->pid };
	case KEY_CPU:
		return (struct key_value){ .number = entry->cpu };
	case KEY_EVENT:
		return (struct key_value){ .text = entry->event->name };
	case KEY_LABEL:
		return (struct key_value){ .text = entry->labels[key->index] };
	case KEY_USER_SYMBOL:
		return user_symbol(entry->stack, places);
	default:
		return (struct key_value){ .text = entry->texts[key->index] };
	}
}

struct key_value cell_of_frame(const struct sort_key *key, const struct profile_entry *entry,
			       const struct frame *caller, struct code_places *places)
{
	const struct frame *frame = caller ? caller : entry->frame;
	unsigned site = caller ? caller->site : 0;

	switch (key->kind) {
	case KEY_DSO:
		return (struct key_value){ .text = frame->module, .number = !frame->binary };
	case KEY_SOURCE_LINE:
		return (struct key_value){ .text = places_source_line(places, frame, site) };
	case KEY_SOURCE_FILE:
		return (struct key_value){ .text = places_source_file(places, frame, site) };
	default:
		/* perf has a nameless leaf at its offset, and a stack at its run-time addresses. */
		return (struct key_value){ .place = places_find(places, frame),
					   .number = caller && !frame->function &&
						     frame_address_in(frame, entry) !=
							     frame->address };
	}
}

int cell_compare(const struct key_value *a, const struct key_value *b)
{
	int order = ORDER(a->number, b->number);

	if (!order && a->place != b->place)
		order = a->place && b->place ? place_compare(a->place, b->place)
					     : ORDER(!a->place, !b->place);
	if (!order && a->text != b->text)
		order = a->text && b->text ? strcmp(a->text, b->text) : ORDER(!a->text, !b->text);
	return order;
}
