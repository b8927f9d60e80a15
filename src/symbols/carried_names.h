/*
 * The names that a recording carries in itself (format/names_record.h). They are filed by a key
 * that a binary has in any file of a series, and may come before or after its mapping. Records may
 * be added while other threads look names up, in any order, and more than once.
 */
#pragma once

#include "format/names_record.h"
#include "symbols/binary.h"

struct carried_names;
/* Those of one binary. */
struct carried_code;

/* The caller frees it. NULL if nothing tells this code from another build at the same path. */
char *carried_code_key(const struct binary_identity *identity);
/* What the addresses in a record count from. */
uint64_t carried_code_base(const struct binary_identity *identity);

struct carried_names *carried_names_new(bool keep_mangled);
void carried_names_free(struct carried_names *names);
void carried_names_add(struct carried_names *names, struct names_record record);
bool carried_names_are_empty(const struct carried_names *names);

/* Never NULL, since its names may be yet to come. */
struct carried_code *carried_code_of(struct carried_names *names,
				     const struct binary_identity *identity);
bool carried_code_is_empty(const struct carried_code *code);
/* The innermost function at the address, or NULL. It lives as long as the names do. */
const struct symbol *carried_symbol(struct carried_code *code, uint64_t address, uint64_t time);
/* As binary_nameless_function(). */
const struct symbol *carried_nameless_function(struct carried_code *code, uint64_t address);
