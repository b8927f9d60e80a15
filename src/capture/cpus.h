/* Lists of this machine's CPUs. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

#define CPU_FOLDER "/sys/devices/system/cpu"

/* In rising order, without repeats. */
typedef VEC(int) cpu_list;

/* Fills an empty list from text such as "0,2-3". */
struct error *cpus_parse(const char *text, cpu_list *cpus);
/* Likewise from a file of sysfs. */
struct error *cpus_read(const char *path, cpu_list *cpus);
/* Likewise from a recording. It stays empty if the text is, or is damaged. */
void cpus_parse_recorded(struct bytes text, cpu_list *cpus);
struct error *cpus_online(cpu_list *cpus);
/* Fails unless all of them are online. */
struct error *cpus_check_online(const cpu_list *cpus);
void cpus_sort(cpu_list *cpus);
bool cpus_contain(const cpu_list *cpus, int cpu);

/* Where a CPU lies; each is -1 if the kernel does not say. */
struct cpu_place {
	int socket, die, core;
};

struct cpu_place cpu_place(int cpu);
