/*
 * Sends each argument to the recorder as a command, and waits for the acknowledgement; but "nap:MS"
 * sleeps, "writes:N" makes N calls of write() on descriptor 9, "spin:MS" computes, "pipes:N" leaves
 * N pipes open, and "files" lists the folder. It prints the clock before and after each. The FIFOs
 * are "ctl" and "ack".
 */
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static long long now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void command(int control, int acks, const char *text)
{
	char line[256], ack[5];
	int size = snprintf(line, sizeof(line), "%s\n", text);

	if (write(control, line, (size_t)size) != size ||
	    read(acks, ack, sizeof(ack)) != sizeof(ack) || memcmp(ack, "ack\n", sizeof(ack)) != 0)
		exit(3);
}

static void spin(long milliseconds)
{
	long long end = now(CLOCK_THREAD_CPUTIME_ID) + milliseconds * 1000000;

	while (now(CLOCK_THREAD_CPUTIME_ID) < end)
		;
}

static void list_files(void)
{
	DIR *folder = opendir(".");

	for (const struct dirent *entry; folder && (entry = readdir(folder));)
		fprintf(stderr, "%s\n", entry->d_name);
}

int main(int count, char **words)
{
	int control = open("ctl", O_WRONLY), acks = open("ack", O_RDONLY);

	for (int i = 1; i < count; i++) {
		long long start = now(CLOCK_MONOTONIC);
		long amount =
			strtol(strchr(words[i], ':') ? strchr(words[i], ':') + 1 : "", NULL, 10);

		if (!strncmp(words[i], "nap:", strlen("nap:")))
			usleep((useconds_t)amount * 1000);
		else if (!strncmp(words[i], "spin:", strlen("spin:")))
			spin(amount);
		else if (!strncmp(words[i], "writes:", strlen("writes:")))
			while (amount-- && write(9, "", 0) < 0)
				;
		else if (!strncmp(words[i], "pipes:", strlen("pipes:")))
			while (amount-- && !pipe((int[2]){ 0 }))
				;
		else if (!strcmp(words[i], "files"))
			list_files();
		else
			command(control, acks, words[i]);
		printf("%lld %lld\n", start, now(CLOCK_MONOTONIC));
	}
	return 0;
}
