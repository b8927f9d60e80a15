#include "unwind/jit_rules.h"

#include "symbols/jit_follow.h"
#include "symbols/jit_image.h"
#include "unwind/code_file.h"

struct seen_jit_rule {
	const struct binary *binary;
	const struct symbol *symbol;
	uint64_t address;
	const struct rule *rule;
};

static const struct rule no_tables = { RULE_GUESS };

/* `files` is by body, which stays the same when code is moved. */
static struct code_file *file_of(struct intmap *files, struct binary *binary,
				 const struct jit_function *function)
{
	struct code_file *file = intmap_get(files, (uintptr_t)function->body);
	struct jit_image image;

	if (!file && jit_image_make(function, &image) &&
	    (file = code_file_of_jit_image(binary, image.bytes)))
		intmap_put(files, (uintptr_t)function->body, file);
	return file;
}

static const struct rule *read_rule(struct per_binary *shared, struct binary *binary,
				    const struct symbol *symbol, uint64_t address)
{
	struct jit_function function;

	symbol = symbol ?: jit_twin_symbol(binary, &address);
	if (!jit_function_of(binary, symbol, &function) || !jit_has_unwind_tables(&function))
		return &no_tables;

	struct binary_slot *slot = per_binary_lock(shared, binary);

	if (slot->is_new)
		slot->value = xcalloc(1, sizeof(struct intmap));

	struct code_file *file = file_of(slot->value, binary, &function);
	const struct rule *rule =
		file ? code_file_rule(file, JIT_IMAGE_CODE_AT + address - symbol->start)
		     : &no_tables;

	per_binary_unlock(slot);
	return rule;
}

static bool is_seen_rule(const void *item, const void *key)
{
	return !memcmp(item, key, offsetof(struct seen_jit_rule, rule));
}

const struct rule *jit_rule(struct per_binary *shared, struct jit_rule_cache *cache,
			    struct binary *binary, uint64_t address, uint64_t time)
{
	if (!jit_may_have_unwind_tables(binary))
		return &no_tables;

	struct seen_jit_rule key = { binary, binary_symbol(binary, address, time), address };
	uint64_t hash = hash_mix(hash_pointer(0, key.symbol), address);
	const struct seen_jit_rule *seen = hashset_find(&cache->seen, hash, is_seen_rule, &key);

	if (seen)
		return seen->rule;
	key.rule = read_rule(shared, binary, key.symbol, address);
	hashset_add(&cache->seen, hash, arena_copy(&cache->arena, &key, sizeof(key)));
	return key.rule;
}

void jit_rule_cache_free(struct jit_rule_cache *cache)
{
	hashset_free(&cache->seen);
	arena_free(&cache->arena);
}

static void close_files(void *files)
{
	intmap_each(slot, (struct intmap *)files)
		code_file_close(slot->value);
	intmap_free(files);
	free(files);
}

void jit_tables_free(struct per_binary *shared)
{
	per_binary_free(shared, close_files);
}
