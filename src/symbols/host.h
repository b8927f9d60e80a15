/* The machine that dwell runs on: its kernel, modules and vDSO, and the ids of its files. */
#pragma once

#include "base/build_id.h"

/* Each id is unknown (size 0) if it cannot be read. */
struct build_id build_id_of_fd(int fd);
/* Anything but a regular file is left unopened. */
struct build_id build_id_of_file(const char *path);
/* See elf_filing_id(). */
struct build_id filing_id_of_fd(int fd);
struct build_id filing_id_of_file(const char *path);
struct build_id build_id_of_running_kernel(void);
/* `name` is as in /proc/modules. */
struct build_id build_id_of_running_module(const char *name);

/* A new descriptor of a file in memory that holds these bytes, or this process's vDSO; or -1. */
int nameless_file(struct bytes content);
int own_vdso_open(void);
