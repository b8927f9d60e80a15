/* System calls by number, with their arguments, and the errors that they return. */
#pragma once

#include "arch/constants.h"

enum {
	SYSCALL_ARGUMENTS = 6,
	MAX_ERRNO = 4095,
	ERRNO_LABEL_SIZE = sizeof("errno -2147483648"),
};

enum argument_kind {
	ARGUMENT_HEX, /* a word: a pointer, or bits with no names */
	ARGUMENT_INT,
	ARGUMENT_UNSIGNED,
	ARGUMENT_LONG,
	ARGUMENT_SIZE,
	ARGUMENT_MODE,
	ARGUMENT_FD,
	ARGUMENT_DIRECTORY, /* a descriptor or AT_FDCWD, from which the next path starts */
	ARGUMENT_PATH,
	ARGUMENT_TEXT,	 /* another kind of name */
	ARGUMENT_BUFFER, /* the program's own data */
	ARGUMENT_CONSTANTS,
	ARGUMENT_LONG_CONSTANTS, /* all of a word counts, not just an int */
};

struct syscall_argument {
	const char *name;
	uint8_t kind;	   /* enum argument_kind */
	uint8_t constants; /* enum constants */
};

struct syscall_signature {
	const char *name;
	bool returns_address;
	uint8_t argument_count;
	struct syscall_argument arguments[SYSCALL_ARGUMENTS];
};

/* The calls that one kind of process can make. */
struct syscall_table {
	enum arch arch; /* whose constants it uses */
	bool is_32_bit;
	uint32_t count;		       /* numbered from 0, with gaps */
	uint32_t private_count;	       /* Arm's own calls, which lie far above those */
	const uint16_t *signature_ids; /* of both */
};

/* Those of native processes, or of 32-bit ones. Never NULL: an unknown architecture's is empty. */
const struct syscall_table *arch_syscalls(enum arch arch, bool of_32_bit_process);
/* NULL if the number has no name. */
const struct syscall_signature *syscall_by_number(const struct syscall_table *table,
						  int64_t number);
/* -1 if there is no such call. */
int syscall_number(const struct syscall_table *table, const char *name);

/* "ENOENT", "ERESTARTSYS"; NULL if it has none. Every known architecture numbers them alike. */
const char *errno_name(int code);
/* That name, or else "errno 600", which is written to `room`. */
const char *errno_label(int code, char room[ERRNO_LABEL_SIZE]);
/* "No such file or directory"; NULL if it has none. */
const char *errno_text(int code);
