#include "view/trace/arguments.h"

#include "arch/abi_values.h"

static void use_constants(struct argument_plan *plan, const struct syscall_type *type,
			  enum constants which)
{
	plan->kind = ARGUMENT_CONSTANTS;
	plan->constants = arch_constants(type->table->arch, which);
	plan->mask = UINT32_MAX;
	plan->shows_zero = plan->constants->names_zero;
	plan->last_text.length = 0;
}

static bool refine_open_mode(const struct syscall_call *call, size_t at, struct argument_plan *plan)
{
	return call->arguments[at - 1] & (LINUX_O_CREAT | LINUX_O_TMPFILE_BIT);
}

static bool refine_mmap_fd(const struct syscall_call *call, size_t at, struct argument_plan *plan)
{
	return !(call->arguments[at - 1] & LINUX_MAP_ANONYMOUS);
}

static bool refine_fcntl(const struct syscall_call *call, size_t at, struct argument_plan *plan)
{
	switch ((uint32_t)call->arguments[at - 1]) {
	case LINUX_F_GETFD:
	case LINUX_F_GETFL:
		return false;
	case LINUX_F_SETFD:
		use_constants(plan, call->type, CONSTANTS_FD_FLAGS);
		break;
	case LINUX_F_SETFL:
		use_constants(plan, call->type, CONSTANTS_OPEN);
		break;
	case LINUX_F_DUPFD:
	case LINUX_F_DUPFD_CLOEXEC:
		plan->kind = ARGUMENT_INT;
		break;
	}
	return true;
}

/* Each operation reads only some of the arguments after `val`; the others hold rubbish. */
static bool refine_futex(const struct syscall_call *call, size_t at, struct argument_plan *plan)
{
	enum {
		UTIME = 1 << 3,
		UADDR2 = 1 << 4,
		VAL3 = 1 << 5
	};
	static const uint8_t unread[] = {
		[LINUX_FUTEX_WAIT] = UADDR2 | VAL3,
		[LINUX_FUTEX_WAKE] = UTIME | UADDR2 | VAL3,
		[LINUX_FUTEX_LOCK_PI] = UADDR2 | VAL3,
		[LINUX_FUTEX_UNLOCK_PI] = UTIME | UADDR2 | VAL3,
		[LINUX_FUTEX_WAIT_BITSET] = UADDR2,
		[LINUX_FUTEX_WAKE_BITSET] = UTIME | UADDR2,
	};
	uint64_t operation = call->arguments[1] & LINUX_FUTEX_OPERATION;

	return operation >= ARRAY_SIZE(unread) || !(unread[operation] & 1U << at);
}

static bool refine_protocol(const struct syscall_call *call, size_t at, struct argument_plan *plan)
{
	uint32_t family = (uint32_t)call->arguments[0];

	if ((family == LINUX_AF_INET || family == LINUX_AF_INET6) && (uint32_t)call->arguments[at])
		use_constants(plan, call->type, CONSTANTS_IP_PROTOCOL);
	return true;
}

static bool refine_option(const struct syscall_call *call, size_t at, struct argument_plan *plan)
{
	uint32_t level = (uint32_t)call->arguments[at - 1];

	if (level == LINUX_SOL_SOCKET || level == LINUX_SOL_TCP)
		use_constants(plan, call->type,
			      level == LINUX_SOL_TCP ? CONSTANTS_TCP_OPTION
						     : CONSTANTS_SOCKET_OPTION);
	return true;
}

static bool refine_prctl(const struct syscall_call *call, size_t at, struct argument_plan *plan)
{
	uint32_t option = (uint32_t)call->arguments[0];

	return option != LINUX_PR_SET_NAME && option != LINUX_PR_GET_NAME;
}

/* The arguments from `first` to `last` places after one that takes `constants` depend on it. */
static const struct refinement {
	enum constants constants;
	uint8_t first, last;
	bool (*refine)(const struct syscall_call *call, size_t at, struct argument_plan *plan);
} refinements[] = {
	{ CONSTANTS_OPEN, 1, 1, refine_open_mode },	 { CONSTANTS_MMAP, 1, 1, refine_mmap_fd },
	{ CONSTANTS_FCNTL, 1, 1, refine_fcntl },	 { CONSTANTS_FUTEX, 2, 4, refine_futex },
	{ CONSTANTS_FAMILY, 2, 2, refine_protocol },	 { CONSTANTS_PRCTL, 2, 4, refine_prctl },
	{ CONSTANTS_SOCKET_LEVEL, 1, 1, refine_option },
};

static void add_refinements(struct call_plan *plan, size_t at, enum constants constants)
{
	for (const struct refinement *row = refinements;
	     row < refinements + ARRAY_SIZE(refinements); row++)
		for (size_t i = at + row->first; i <= at + row->last && i < plan->count; i++)
			if (row->constants == constants)
				plan->arguments[i].refine = row->refine;
}

static void plan_argument(struct argument_plan *plan, const struct syscall_type *type,
			  const struct syscall_argument *argument)
{
	static const uint64_t masks[] = {
		[ARGUMENT_INT] = UINT32_MAX,   [ARGUMENT_UNSIGNED] = UINT32_MAX,
		[ARGUMENT_FD] = UINT32_MAX,    [ARGUMENT_DIRECTORY] = UINT32_MAX,
		[ARGUMENT_MODE] = UINT16_MAX,  [ARGUMENT_CONSTANTS] = UINT32_MAX,
		[ARGUMENT_LONG_CONSTANTS] = 0,
	};
	autofree char *label = xasprintf("%s: ", argument->name);

	plan->label = short_text_of(label, strlen(label));
	plan->kind = argument->kind;
	plan->shows_zero = plan->kind == ARGUMENT_FD || plan->kind == ARGUMENT_DIRECTORY;
	if (plan->kind == ARGUMENT_CONSTANTS || plan->kind == ARGUMENT_LONG_CONSTANTS)
		use_constants(plan, type, argument->constants);
	if (plan->kind == ARGUMENT_LONG && type->table->is_32_bit)
		plan->kind = ARGUMENT_INT;
	plan->mask = masks[argument->kind] ?: type->table->is_32_bit ? UINT32_MAX : UINT64_MAX;
}

void call_plan_compile(struct call_plan *plan, const struct syscall_type *type)
{
	*plan = (struct call_plan){ .count = type->signature->argument_count };
	for (size_t i = 0; i < plan->count; i++) {
		plan_argument(&plan->arguments[i], type, &type->signature->arguments[i]);
		add_refinements(plan, i, type->signature->arguments[i].constants);
	}
}

static void out_quoted(struct outbuf *out, struct bytes text)
{
	size_t plain = 0;

	out_char(out, '"');
	for (size_t at = 0; at <= text.size; at++) {
		if (at < text.size && text.data[at] != '"' && text.data[at] != '\\')
			continue;
		out_escaped(out, (const char *)text.data + plain, at - plain);
		out_char(out, at < text.size ? '\\' : '"');
		plain = at;
	}
}

/* The kernel keeps only the start of a buffer, whose length is the next argument. */
static NEVER_INLINE void out_string_argument(struct outbuf *out, const struct syscall_call *call,
					     size_t at, enum argument_kind kind)
{
	out_quoted(out, call->strings[at]);
	if (kind == ARGUMENT_BUFFER && at + 1 < SYSCALL_ARGUMENTS &&
	    call->arguments[at + 1] > call->strings[at].size)
		out_text(out, "...");
}

static NEVER_INLINE void out_file(struct outbuf *out, const char *file)
{
	out_char(out, '<');
	out_name(out, file);
	out_char(out, '>');
}

static NEVER_INLINE void out_new_constants(struct outbuf *out, struct argument_plan *plan,
					   uint64_t value)
{
	size_t start = out->size;

	out_constants(out, plan->constants, value);
	if (out->size - start <= sizeof(plan->last_text.bytes)) {
		plan->last_value = value;
		plan->last_text = short_text_of(out->data + start, out->size - start);
	}
}

static char *put_mode(char *to, uint64_t mode)
{
	*to++ = '0';
	for (int shift = (63 - __builtin_clzll(mode | 1)) / 3 * 3; shift >= 0; shift -= 3)
		*to++ = (char)('0' + (mode >> shift & 7));
	return to;
}

ALWAYS_INLINE char *put_number(char *to, enum argument_kind kind, uint64_t value)
{
	if (kind == ARGUMENT_DIRECTORY && (int32_t)value == LINUX_AT_FDCWD) {
		memcpy(to, "CWD", 4);
		return to + 3;
	}
	switch (kind) {
	case ARGUMENT_INT:
	case ARGUMENT_FD:
	case ARGUMENT_DIRECTORY:
		return put_signed(to, (int32_t)value);
	case ARGUMENT_LONG:
		return put_signed(to, (int64_t)value);
	case ARGUMENT_UNSIGNED:
	case ARGUMENT_SIZE:
		return put_unsigned(to, value);
	case ARGUMENT_MODE:
		return put_mode(to, value);
	default:
		return put_address(to, value);
	}
}

ALWAYS_INLINE void out_argument(struct outbuf *out, struct argument_plan *plan,
				const struct syscall_call *call, size_t at, bool is_first)
{
	uint64_t value = call->arguments[at] & plan->mask;

	if (!value && !plan->shows_zero)
		return;

	char *to = out_reserve(out, 4 * SHORT_TEXT_SIZE);

	memcpy(to, ", ", 2);
	to = put_short_text(is_first ? to : to + 2, &plan->label);
	if (call->strings[at].data) {
		out_commit(out, to);
		out_string_argument(out, call, at, plan->kind);
	} else if (plan->kind != ARGUMENT_CONSTANTS) {
		out_commit(out, put_number(to, plan->kind, value));
		if (call->files[at])
			out_file(out, call->files[at]);
	} else if (plan->last_text.length && plan->last_value == value) {
		out_commit(out, put_short_text(to, &plan->last_text));
	} else {
		out_commit(out, to);
		out_new_constants(out, plan, value);
	}
}

static NEVER_INLINE void out_refined(struct outbuf *out, const struct argument_plan *plan,
				     const struct syscall_call *call, size_t at, bool is_first)
{
	struct argument_plan refined = *plan;

	if (plan->refine(call, at, &refined))
		out_argument(out, &refined, call, at, is_first);
}

void out_arguments(struct outbuf *out, struct call_plan *plan, const struct syscall_call *call)
{
	size_t start = out->size;

	for (size_t i = 0; i < plan->count; i++) {
		if (plan->arguments[i].refine)
			out_refined(out, &plan->arguments[i], call, i, out->size == start);
		else
			out_argument(out, &plan->arguments[i], call, i, out->size == start);
	}
}

void out_errno(struct outbuf *out, int error)
{
	char room[ERRNO_LABEL_SIZE];

	out_text(out, errno_label(error, room));
}

void out_result(struct outbuf *out, const struct syscall_call *call)
{
	if (call->error) {
		const char *text = errno_text(call->error);

		out_text(out, "-1 ");
		out_errno(out, call->error);
		out_text(out, " (");
		out_text(out, text ?: "Unknown error");
		out_char(out, ')');
	} else if (call->type->signature->returns_address) {
		uint64_t mask = call->type->table->is_32_bit ? UINT32_MAX : UINT64_MAX;

		out_commit(out, put_address(out_reserve(out, 2 + NUMBER_ROOM),
					    (uint64_t)call->result & mask));
	} else {
		out_signed(out, call->result);
	}
}
