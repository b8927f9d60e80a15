/* Replaces itself with itself 40 times. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int count, char **words)
{
	long left = count > 1 ? strtol(words[1], NULL, 10) : 40;
	char next[24];

	snprintf(next, sizeof(next), "%ld", left - 1);
	return left && execl(words[0], words[0], next, NULL);
}
