/* Runs a fuzz target once on each file that is named. */
#include <stdio.h>

#include "base/files.h"
#include "base/memory.h"
#include "support.h"

static struct error *replay(const char *path)
{
	struct outbuf contents = { 0 };
	struct error *error = read_file(path, SIZE_MAX, &contents);

	if (!error) {
		/* An exact copy, so that a sanitizer sees a read past the end. */
		autofree uint8_t *input = xmemdup(contents.data, contents.size);

		fprintf(stderr, "Running: %s\n", path);
		LLVMFuzzerTestOneInput(input, contents.size);
	}
	outbuf_free(&contents);
	return error;
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		struct error *error = replay(argv[i]);

		if (error) {
			fprintf(stderr, "%s\n", error->message);
			error_free(error);
			return EXIT_FAILURE;
		}
	}
	return EXIT_SUCCESS;
}
