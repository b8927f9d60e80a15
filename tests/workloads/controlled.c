/*
 * Sends each argument to the recorder as a command, and waits for the acknowledgement; but "nap:MS"
 * sleeps, "writes:N" makes N calls of write() on descriptor 9, and "spin:MS" computes. It prints
 * the clock before and after each. The FIFOs are "ctl" and "ack".
 */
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
		else
			command(control, acks, words[i]);
		printf("%lld %lld\n", start, now(CLOCK_MONOTONIC));
	}
	return 0;
}
