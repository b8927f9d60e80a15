#include "analysis/profile/sort_keys.h"

#include "analysis/profile/profile_texts.h"
#include "analysis/profile/refinement.h"
#include "base/text.h"

static const struct sort_key known_keys[] = {
	{ "comm", "Command", KEY_COMM },
	{ "comm_nodigit", "CommandNoDigit", KEY_COMM_PATTERN },
	{ "pid", "    Pid:Command",
	  KEY_THREAD }, /* as in perf, where it has always meant threads */
	{ "tid", "    Tid:Command", KEY_THREAD },
	{ "tgid", "   Tgid", KEY_PROCESS },
	{ ARGUMENTS_TEXT, "Arguments", KEY_ARGUMENTS },
	{ "cpu", "CPU", KEY_CPU },
	{ "event", "Event", KEY_EVENT },
	{ "dso", "Shared Object", KEY_DSO },
	{ "sym", "Symbol", KEY_SYMBOL },
	{ "symbol", "Symbol", KEY_SYMBOL },
	{ "symoff", "Symbol Offset", KEY_SYMBOL_OFFSET },
	{ "symbol_size", "Symbol size", KEY_SYMBOL_SIZE },
	{ PARENT_KEY, "Parent symbol", KEY_PARENT },
	{ "user_sym", "User Symbol", KEY_USER_SYMBOL },
	{ "own_sym", "Function", KEY_OWN_SYMBOL },
	{ "srcline", "Source:Line", KEY_SOURCE_LINE },
	{ "srcfile", "Source File", KEY_SOURCE_FILE },
	{ TRACE_TEXT, "Trace output", KEY_TRACE },
	{ TRACE_TEXT RAW_SUFFIX, "Trace output", KEY_TRACE },
};

/* Stands for each of the weight's labels. */
#define EVERY_LABEL_KEY "labels"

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
	/* The leaf of a labelled span is the same few kernel functions every time. */
	if ((weight->label_count || weight->default_keys) && !by_function)
		return weight->default_keys ?: "comm," EVERY_LABEL_KEY;
	if (!strcmp(weight->name, DEFAULT_WEIGHT) && has_only_tracepoints(header))
		return TRACE_TEXT;
	return "comm,dso,sym";
}

static struct sort_key key_of_label(const struct weight *weight, unsigned index)
{
	const struct label *label = &weight->labels[index];

	return (struct sort_key){ label->name, label->heading, KEY_LABEL, index, label };
}

/* Those that go with the weight, but for fields. The caller frees the list. */
static sort_keys keys_of(const struct weight *weight)
{
	sort_keys keys = { 0 };

	for (const struct sort_key *key = known_keys; key < known_keys + ARRAY_SIZE(known_keys);
	     key++)
		if (weight->is_per_event || (key->kind != KEY_EVENT && key->kind != KEY_TRACE))
			vec_push(&keys, *key);
	for (unsigned i = 0; weight->is_per_event && i < FACT_COUNT; i++)
		if (fact_labels[i].heading)
			vec_push(&keys,
				 (struct sort_key){ fact_labels[i].name, fact_labels[i].heading,
						    KEY_FACT, i, &fact_labels[i] });
	for (unsigned i = 0; i < weight->label_count; i++)
		vec_push(&keys, key_of_label(weight, i));
	return keys;
}

/* Its name is NULL if the weight has none such. */
static struct sort_key key_named(const struct weight *weight, const char *name)
{
	sort_keys keys = keys_of(weight);
	struct sort_key found = { 0 };

	vec_each(key, &keys)
		if (!strcmp(key->name, name))
			found = *key;
	vec_free(&keys);
	return found;
}

static const struct tp_field *find_field(const struct header *header, const char *name)
{
	const struct tp_field *field = NULL;

	vec_each(event, &header->events)
		if (!field)
			field = profile_text_field(*event, name);
	return field;
}

static struct error *unknown_key(const char *name, const struct weight *weight)
{
	scoped(outbuf_free) struct outbuf names = { 0 };
	weight_list known = weights_known();

	vec_each(other, &known)
		if (key_named(*other, name).name && !weight_takes_argument(*other))
			out_printf(&names, "%s%s", names.size ? " or " : "", (*other)->name);
	vec_free(&known);
	if (names.size)
		return error_new("the weight %s has no sort key '%s'; it goes with --weight %s",
				 weight->name, name, outbuf_string(&names));

	sort_keys keys = keys_of(weight);

	vec_each(key, &keys)
		out_printf(&names, "%s%s", names.size ? ", " : "", key->name);
	vec_free(&keys);
	return error_new("there is no sort key '%s'; choose from %s%s", name, outbuf_string(&names),
			 weight->is_per_event ? " and the fields of the recorded tracepoints" : "");
}

uint32_t sort_keys_add(sort_keys *keys, struct sort_key wanted)
{
	vec_each(key, keys)
		if (key->kind == wanted.kind && key->index == wanted.index &&
		    (key->kind != KEY_FIELD || key->name == wanted.name))
			return (uint32_t)(key - keys->items);
	vec_push(keys, wanted);
	return (uint32_t)keys->count - 1;
}

/* For EVERY_FIELD_KEY and "EVENT.*". A key's name has its event, lest it pass for another key. */
static bool add_fields(sort_keys *keys, const char *name, struct session *session)
{
	bool is_of_all = !strcmp(name, EVERY_FIELD_KEY), has_any = false;

	if (!is_of_all && !ends_with(name, ".*"))
		return false;
	vec_each(event, &session->header->events) {
		const struct tp_format *format = (*event)->format;

		for (uint32_t i = format ? format->common_count : 0;
		     format && i < format->field_count; i++) {
			const char *field = format->fields[i].name;
			autofree char *whole =
				is_of_all ? xasprintf("%s.%s", format->name, field)
					  : xasprintf("%.*s%s", (int)strlen(name) - 1, name, field);

			if (!profile_text_field(*event, whole))
				continue;
			sort_keys_add(keys, (struct sort_key){ strpool_add(session->strings, whole),
							       field, KEY_FIELD });
			has_any = true;
		}
	}
	return has_any;
}

/* These have names that tracepoints often give to a field, which is then what is meant. */
static bool yields_to_field(const struct sort_key *key)
{
	return !key->name || key->kind == KEY_FACT || key->kind == KEY_PARENT;
}

static struct error *add_named(sort_keys *keys, const char *name, struct session *session,
			       const struct weight *weight)
{
	const struct tp_field *field =
		weight->is_per_event ? find_field(session->header, name) : NULL;
	struct sort_key key = key_named(weight, name);

	if (field && yields_to_field(&key))
		sort_keys_add(keys, (struct sort_key){ name, field->name, KEY_FIELD });
	else if (key.name)
		sort_keys_add(keys, key);
	else if (weight->label_count && !strcmp(name, EVERY_LABEL_KEY))
		for (unsigned i = 0; i < weight->label_count; i++)
			sort_keys_add(keys, key_of_label(weight, i));
	else if (!weight->is_per_event || !add_fields(keys, name, session))
		return unknown_key(name, weight);
	return NULL;
}

void sort_keys_make_raw(sort_keys *keys, struct session *session)
{
	vec_each(key, keys) {
		if ((key->kind != KEY_FIELD && key->kind != KEY_TRACE) ||
		    ends_with(key->name, RAW_SUFFIX))
			continue;

		autofree char *name = xasprintf("%s" RAW_SUFFIX, key->name);

		key->name = strpool_add(session->strings, name);
	}
}

struct error *sort_keys_parse(const char *list, struct session *session,
			      const struct weight *weight, sort_keys *keys)
{
	static const char separators[] = ", {}";

	for (list += strspn(list, separators); *list; list += strspn(list, separators)) {
		size_t length = strcspn(list, separators);

		TRY(add_named(keys, strpool_intern(session->strings, list, length), session,
			      weight));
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
		[KEY_COMM_PATTERN] = KEEP_COMM, [KEY_SYMBOL_SIZE] = KEEP_FRAME,
		[KEY_OWN_SYMBOL] = KEEP_STACK,	[KEY_SYMBOL_OFFSET] = KEEP_FRAME,
	};

	vec_each(key, keys) {
		options->dimensions |= dimensions[key->kind];
		options->shown_code |= (key_is_of_frame(key) ? SHOWS_FRAME : 0) |
				       (key->kind == KEY_DSO ? SHOWS_MODULE : 0) |
				       (key->kind == KEY_USER_SYMBOL ? SHOWS_USER_FRAME : 0) |
				       (key->kind == KEY_OWN_SYMBOL ? SHOWS_OWN_FRAME : 0);
		options->refinement.needs_parents |= key->kind == KEY_PARENT;
		if (key->kind == KEY_FACT)
			options->facts.kept |= FACT_BIT(key->index);
		if (key->kind == KEY_LABEL)
			options->labels |= 1U << key->index;
		if (key->kind == KEY_TRACE || key->kind == KEY_FIELD ||
		    key->kind == KEY_ARGUMENTS) {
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

static struct key_value own_symbol(const struct stack *stack, struct code_places *places)
{
	const struct frame *frame = stack_own_frame(stack);

	return (struct key_value){ .place = frame ? places_find_named(places, frame_readable(frame))
						  : NULL };
}

static const char *comm_pattern(const char *comm, struct code_places *places)
{
	scoped(outbuf_free) struct outbuf pattern = { 0 };

	while (*comm) {
		size_t digits = strspn(comm, "0123456789");

		if (digits)
			out_text(&pattern, "<N>");
		else
			out_char(&pattern, *comm);
		comm += digits ?: 1;
	}
	return places_intern(places, outbuf_string(&pattern));
}

struct key_value cell_of_label(const struct label *label, union label_value value)
{
	if (label->type == LABEL_TEXT || !label_is_set(label, value))
		return (struct key_value){ label->type == LABEL_TEXT ? value.text : NULL };
	return (struct key_value){ label->type == LABEL_THREAD ? value.thread->last_comm ?: "" : "",
				   .number = label_number(label, value) };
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
	case KEY_ARGUMENTS:
		return (struct key_value){ entry->texts[key->index].text ?: "[unknown]" };
	case KEY_CPU:
		return (struct key_value){ .number = entry->cpu };
	case KEY_EVENT:
		return (struct key_value){ .text = entry->event->name };
	case KEY_LABEL:
		return cell_of_label(key->label, entry->labels[key->index]);
	case KEY_FACT:
		return cell_of_label(key->label, tally_fact(tally, entry, key->index));
	case KEY_COMM_PATTERN:
		return (struct key_value){ .text = comm_pattern(entry->comm, places) };
	case KEY_PARENT:
		return (struct key_value){ refiner_parent(tally->refiner, entry->stack)
						   ?: "[other]" };
	case KEY_USER_SYMBOL:
		return user_symbol(entry->stack, places);
	case KEY_OWN_SYMBOL:
		return own_symbol(entry->stack, places);
	default:
		return (struct key_value){ .text = entry->texts[key->index].text };
	}
}

struct key_value cell_of_frame(const struct sort_key *key, const struct profile_entry *entry,
			       const struct frame *caller, struct code_places *places)
{
	const struct frame *frame = caller ? caller : entry->frame;
	unsigned site = caller ? caller->site : 0;

	switch (key->kind) {
	case KEY_DSO:
		return (struct key_value){ .text = frame->module,
					   .number = !frame->binary &&
						     !(frame->level == 'k' && frame->function) };
	case KEY_SYMBOL_OFFSET:
		return (struct key_value){ .text = places_symbol_offset(places, frame) };
	case KEY_SYMBOL_SIZE:
		return frame->symbol
			       ? (struct key_value){ "", .number = (int64_t)(frame->symbol->end -
									     frame->symbol->start) }
			       : (struct key_value){ 0 };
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
