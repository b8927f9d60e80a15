#include "unwind/rules.h"

#include "symbols/per_binary.h"
#include "unwind/code_file.h"

struct unwind_rules {
	struct per_binary files, jit_tables;
};

struct unwind_rules *unwind_rules_new(void)
{
	struct unwind_rules *rules = xcalloc(1, sizeof(*rules));

	per_binary_init(&rules->files);
	per_binary_init(&rules->jit_tables);
	return rules;
}

static void close_file(void *file)
{
	code_file_close(file);
}

void unwind_rules_free(struct unwind_rules *rules)
{
	if (!rules)
		return;
	per_binary_free(&rules->files, close_file);
	jit_tables_free(&rules->jit_tables);
	free(rules);
}

struct unwinder *unwinder_new(struct unwind_rules *rules)
{
	struct unwinder *unwinder = xcalloc(1, sizeof(*unwinder));

	unwinder->shared = rules;
	return unwinder;
}

void unwinder_free(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	vec_each(seen, &unwinder->seen)
		intmap_free(seen);
	vec_free(&unwinder->seen);
	jit_rule_cache_free(&unwinder->jit);
	free(unwinder);
}

static const struct rule *shared_rule(struct unwind_rules *rules, struct binary *binary,
				      uint64_t address)
{
	static const struct rule no_file = { RULE_NO_FILE };
	struct binary_slot *slot = per_binary_lock(&rules->files, binary);

	if (slot->is_new)
		slot->value = code_file_open(binary);

	const struct rule *rule = slot->value ? code_file_rule(slot->value, address) : &no_file;

	per_binary_unlock(slot);
	return rule;
}

const struct rule *unwinder_fetch_rule(struct unwinder *unwinder, struct binary *binary,
				       uint64_t address, uint64_t time)
{
	static const struct rule not_code = { RULE_NOT_CODE };
	enum binary_kind kind = binary->identity.kind;

	if (kind == BINARY_JIT)
		return jit_rule(&unwinder->shared->jit_tables, &unwinder->jit, binary, address,
				time);
	if (kind != BINARY_FILE && kind != BINARY_VDSO)
		return &not_code;

	const struct rule *rule = shared_rule(unwinder->shared, binary, address);

	vec_extend(&unwinder->seen, binary->index + 1);
	intmap_put(&unwinder->seen.items[binary->index], address, (void *)rule);
	return rule;
}
