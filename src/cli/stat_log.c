/* Where `stat` prints. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/stat.h"
#include "cli/terminal.h"
#include "format/output.h"

/* What was in the file stays until counting has started. */
static struct error *open_in_place(struct stat_log *log, struct stat_request *request, mode_t mode)
{
	int flags = O_WRONLY | O_CREAT | O_CLOEXEC | (request->appends ? O_APPEND : 0);
	struct stat status;

	log->is_new = lstat(request->output, &status) != 0;
	log->sink = (struct sink){ open(request->output, flags, mode), request->output };
	log->owns_fd = log->sink.fd >= 0;
	if (!log->owns_fd || fstat(log->sink.fd, &status))
		return error_errno("cannot write %s", request->output);
	if (!request->appends && S_ISREG(status.st_mode))
		request->counting.old_log = &log->sink;
	return NULL;
}

struct error *stat_log_open(struct stat_log *log, struct stat_request *request,
			    const struct header *input)
{
	const char *path = request->is_recording ? NULL : request->output;
	mode_t mode = input ? input->output_mode : DEFFILEMODE;
	bool grows_as_one_watches = request->counting.interval_ms || !request->counting.runs;

	log->sink = *terminal_errors();
	if (request->log_fd != STDERR_FILENO) {
		log->sink = (struct sink){ (int)request->log_fd, "the descriptor of --log-fd" };
		return fcntl(log->sink.fd, F_GETFD) < 0 ? error_errno("--log-fd") : NULL;
	}
	if (!path || !strcmp(path, "-"))
		return NULL;
	request->view.shows_start = true;
	TRY(output_check_text(input, path));
	if (grows_as_one_watches || request->appends)
		return open_in_place(log, request, mode);
	TRY(atomic_file_create(&log->file, path, mode));
	log->sink = log->file.sink;
	return NULL;
}

struct error *stat_log_commit(struct stat_log *log)
{
	return log->file.path ? atomic_file_commit(&log->file) : NULL;
}

void stat_log_close(struct stat_log *log)
{
	/* Counting never started, so leave nothing behind. */
	if (log->owns_fd && log->is_new && lseek(log->sink.fd, 0, SEEK_END) == 0)
		unlink(log->sink.name);
	if (log->owns_fd)
		close(log->sink.fd);
	atomic_file_close(&log->file);
}
