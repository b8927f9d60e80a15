/*
 * The file behind each descriptor of a process, as far as its system calls have shown it or the
 * recorder has told it. A name is right or absent: what cannot be followed is forgotten, and what
 * changed while the recorder read it is not believed. Fork and exec take constant time.
 */
#pragma once

#include "analysis/syscalls/paths.h"

/* A table, which threads may share. */
struct descriptors;
/* What one system call does to a table. */
struct descriptor_rule;

struct descriptors *descriptors_new(void);
struct descriptors *descriptors_share(struct descriptors *table);
/* Takes NULL. */
void descriptors_release(struct descriptors *table);
/* Precedes each enter and leave. Keeps `renames`, and forgets every file if there are new losses.
 */
void descriptors_update(struct descriptors *table, const struct renames *renames,
			const void *origin, uint64_t losses);

/* For a new thread or process. */
struct descriptors *descriptors_inherit(struct descriptors *parent, bool is_shared);
void descriptors_exec(struct descriptors **table);

/* Whether the recording shows every call that could make a known descriptor another file's. */
bool descriptors_can_follow(const struct header *header);
/* NULL if the call leaves descriptors alone. */
const struct descriptor_rule *descriptor_rule(const char *name);
/* Fills the call's `files` and `file`. */
void descriptors_enter(struct descriptors *table, const struct descriptor_rule *rule,
		       struct syscall_call *call);
/* Passes over any other record. Nothing that was read before `doubted_until` is believed. */
void descriptors_take_told(struct descriptors *table, const struct record *record,
			   uint64_t doubted_until, struct strpool *strings);
/* Gives a call that has ended the names that were told while it was under way. */
void descriptors_name_late(struct descriptors *table, struct syscall_call *call);
/* Of a call that has ended in any way. */
void descriptors_leave(struct descriptors **table, const struct descriptor_rule *rule,
		       const struct syscall_call *call, struct strpool *strings);

/* The descriptor that a call acts on, or -1. */
int32_t syscall_descriptor(const struct syscall_call *call);
