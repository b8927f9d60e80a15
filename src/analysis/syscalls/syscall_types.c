#include "analysis/syscalls/syscall_types.h"

static enum syscall_role role_of(const char *name)
{
	static const struct {
		const char *name;
		enum syscall_role role;
	} roles[] = {
		{ "fork", ROLE_FORK },		 { "vfork", ROLE_FORK },
		{ "clone", ROLE_FORK },		 { "clone3", ROLE_FORK },
		{ "execve", ROLE_EXEC },	 { "execveat", ROLE_EXEC },
		{ "exit", ROLE_EXIT },		 { "exit_group", ROLE_EXIT },
		{ "sigreturn", ROLE_SIGRETURN }, { "rt_sigreturn", ROLE_SIGRETURN },
	};

	for (size_t i = 0; i < ARRAY_SIZE(roles); i++)
		if (!strcmp(roles[i].name, name))
			return roles[i].role;
	return ROLE_PLAIN;
}

static const struct syscall_signature nameless = {
	.argument_count = SYSCALL_ARGUMENTS,
	.arguments = { { "arg0" }, { "arg1" }, { "arg2" }, { "arg3" }, { "arg4" }, { "arg5" } },
};

static const char *name_of(struct syscall_types *types, const struct syscall_type *type,
			   const struct syscall_event *event)
{
	scoped(outbuf_free) struct outbuf name = { 0 };

	if (type->signature->name)
		out_text(&name, type->signature->name);
	else if (event->name)
		out_name(&name, event->name);
	else
		out_printf(&name, "syscall_%" PRId64, type->number);
	return strpool_add(types->strings, outbuf_string(&name));
}

static const struct known_syscall *new_type(struct syscall_types *types, bool is_32_bit,
					    int32_t number, const struct syscall_event *event)
{
	struct known_syscall *known = arena_alloc(&types->arena, sizeof(*known));
	struct syscall_type *type = &known->type;

	type->number = number;
	type->table = arch_syscalls(types->arch, is_32_bit);
	type->signature = syscall_by_number(type->table, number) ?: &nameless;
	type->name = name_of(types, type, event);
	known->role = role_of(type->name);
	known->rule = descriptor_rule(type->name);
	known->path_effect = path_effect_of(type->name);

	const struct syscall_type *namesake = intmap_get(&types->by_name, (uintptr_t)type->name);

	type->index = namesake ? namesake->index : (uint32_t)types->by_name.count;
	intmap_put(&types->by_name, (uintptr_t)type->name, type);
	intmap_put(&types->all[is_32_bit], (uint32_t)number, known);
	if ((uint32_t)number < COMMON_SYSCALL_NUMBERS)
		types->common[is_32_bit][number] = known;
	return known;
}

const struct known_syscall *syscall_types_add(struct syscall_types *types, bool is_32_bit,
					      int32_t number, const struct syscall_event *event)
{
	pthread_mutex_lock(&types->lock);

	const struct known_syscall *known = intmap_get(&types->all[is_32_bit], (uint32_t)number)
						    ?: new_type(types, is_32_bit, number, event);

	pthread_mutex_unlock(&types->lock);
	return known;
}

void syscall_types_free(struct syscall_types *types)
{
	intmap_free(&types->all[false]);
	intmap_free(&types->all[true]);
	intmap_free(&types->by_name);
	arena_free(&types->arena);
}
