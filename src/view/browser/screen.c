#include "view/browser/screen.h"

#include <curses.h>
#include <errno.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <term.h>
#include <termios.h>
#include <unistd.h>
#include <wchar.h>

#include "base/outbuf.h"
#include "base/unicode.h"
#include "base/vec.h"

enum {
	ESCAPE_DELAY_MS = 10,
	PAIR_WARM = 1,
	PAIR_HOT = 2,
};

/* Those that end a process, and that it can catch. */
static const int fatal_signals[] = { SIGHUP,  SIGINT,  SIGQUIT, SIGILL,	 SIGTRAP,
				     SIGABRT, SIGBUS,  SIGFPE,	SIGUSR1, SIGSEGV,
				     SIGUSR2, SIGALRM, SIGTERM, SIGXCPU, SIGSYS };

static struct {
	SCREEN *curses;
	FILE *keyboard;
	bool has_colour;
	VEC(wchar_t) text;
	struct {
		int fd;
		int (*hear)(void *self); /* or NULL */
		void *self;
		bool has_hung_up;
	} wake;

	/* endwin() is not safe in a signal handler, so what it would do is worked out ahead. */
	volatile sig_atomic_t needs_rescue;
	struct termios modes;
	struct outbuf farewell;
	struct sigaction handlers[NSIG];
} screen;

struct error *screen_check(void)
{
	int cause;

	if (tcgetpgrp(STDOUT_FILENO) < 0)
		return error_new("standard output is not this process's terminal");
	if (setupterm(NULL, STDOUT_FILENO, &cause) != OK)
		return error_new("TERM names no known terminal");

	bool can_move = cursor_address;

	del_curterm(cur_term);
	return can_move ? NULL : error_new("TERM names a terminal that cannot move its cursor");
}

void screen_rescue(void)
{
	/* While the process is in the background, the terminal is the shell's and in order. */
	if (!screen.needs_rescue || tcgetpgrp(STDOUT_FILENO) != getpgrp())
		return;
	screen.needs_rescue = false;
	if (write(STDOUT_FILENO, screen.farewell.data, screen.farewell.size) >= 0)
		tcsetattr(STDOUT_FILENO, TCSANOW, &screen.modes);
}

static void on_fatal_signal(int number)
{
	screen_rescue();
	sigaction(number, &screen.handlers[number], NULL);
	raise(number);
}

/* Before ncurses starts, which would otherwise take some of them and exit with the status 1. */
static void catch_signals(void)
{
	const struct sigaction action = { .sa_handler = on_fatal_signal };

	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++) {
		struct sigaction *before = &screen.handlers[fatal_signals[i]];

		sigaction(fatal_signals[i], NULL, before);
		if (before->sa_handler != SIG_IGN)
			sigaction(fatal_signals[i], &action, NULL);
	}
}

static void release_signals(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
		sigaction(fatal_signals[i], &screen.handlers[fatal_signals[i]], NULL);
}

static int add_to_farewell(int character)
{
	out_char(&screen.farewell, (char)character);
	return character;
}

static void prepare_rescue(void)
{
	const char *const steps[] = { exit_attribute_mode, cursor_normal, keypad_local,
				      exit_ca_mode ? exit_ca_mode : clear_screen };

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		if (steps[i])
			tputs(steps[i], 1, add_to_farewell);
	screen.needs_rescue = true;
}

/* After Ctrl-Z, ncurses reads one key before it puts the keypad back in the mode it expects. */
static void know_plain_arrows(void)
{
	define_key("\033[A", KEY_UP);
	define_key("\033[B", KEY_DOWN);
	define_key("\033[C", KEY_RIGHT);
	define_key("\033[D", KEY_LEFT);
	define_key("\033[H", KEY_HOME);
	define_key("\033[F", KEY_END);
}

struct error *screen_open(bool colour)
{
	if (tcgetattr(STDOUT_FILENO, &screen.modes) || !(screen.keyboard = fopen("/dev/tty", "re")))
		return error_errno("cannot open the terminal");
	setlocale(LC_CTYPE, "");
	catch_signals();
	screen.curses = newterm(NULL, stdout, screen.keyboard);
	if (!screen.curses) {
		screen_close();
		return error_new("cannot set up the terminal; --stdio prints the report");
	}
	prepare_rescue();
	cbreak();
	noecho();
	keypad(stdscr, true);
	know_plain_arrows();
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	screen.has_colour = colour && start_color() == OK && use_default_colors() == OK;
	if (screen.has_colour) {
		init_pair(PAIR_WARM, COLOR_GREEN, -1);
		init_pair(PAIR_HOT, COLOR_RED, -1);
	}
	return NULL;
}

void screen_close(void)
{
	if (screen.curses) {
		endwin();
		screen.needs_rescue = false;
		delscreen(screen.curses);
	}
	release_signals();
	setlocale(LC_CTYPE, "C");
	fclose(screen.keyboard);
	outbuf_free(&screen.farewell);
	vec_free(&screen.text);
	screen.wake.hear = NULL;
}

int screen_width(void)
{
	return COLS;
}

int screen_height(void)
{
	return LINES;
}

void screen_erase(void)
{
	erase();
}

static attr_t attributes_of(enum style style)
{
	switch (style) {
	case STYLE_HEADING:
		return A_BOLD;
	case STYLE_BAR:
		return A_REVERSE | A_BOLD;
	case STYLE_SELECTED:
		return A_REVERSE;
	case STYLE_WARM:
		return screen.has_colour ? COLOR_PAIR(PAIR_WARM) : A_NORMAL;
	case STYLE_HOT:
		return screen.has_colour ? COLOR_PAIR(PAIR_HOT) : A_NORMAL;
	default:
		return A_NORMAL;
	}
}

void screen_fill(int y, enum style style)
{
	attrset(A_NORMAL);
	mvhline(y, 0, ' ' | attributes_of(style), COLS);
}

/* Takes one character off a text. What the locale cannot show becomes '?'. */
static wchar_t take_character(const char **text)
{
	size_t length = utf8_length(*text, strnlen(*text, sizeof(uint32_t)));
	wchar_t code = (wchar_t)utf8_code(*text, length);

	*text += MAX(length, 1);
	return length && wcwidth(code) >= 0 ? code : L'?';
}

int screen_measure(const char *text)
{
	int width = 0;

	while (*text)
		width += wcwidth(take_character(&text));
	return width;
}

size_t screen_fit(const char *text, int width)
{
	const char *end = text;

	for (const char *at = text; *at && (width -= wcwidth(take_character(&at))) >= 0;)
		end = at;
	return (size_t)(end - text);
}

int screen_put(int y, int x, const char *text, enum style style)
{
	int start = 0;

	screen.text.count = 0;
	while (*text) {
		wchar_t character = take_character(&text);
		int width = wcwidth(character);

		if (!screen.text.count)
			start = x;
		/* An edge may cut a wide character, and an accent needs something to sit on. */
		if (x >= 0 && x + width <= COLS && (width || screen.text.count))
			vec_push(&screen.text, character);
		x += width;
	}
	attrset(attributes_of(style));
	/* Even given a length, ncurses reads one character past it. */
	vec_push(&screen.text, L'\0');
	if (*screen.text.items)
		mvaddwstr(y, start, screen.text.items);
	return x;
}

void screen_wake_on(int fd, int (*hear)(void *self), void *self)
{
	screen.wake = (typeof(screen.wake)){ fd, hear, self };
	nodelay(stdscr, true);
}

/* For when no key has come yet. */
static int wait_for_key_or_wake(void)
{
	struct pollfd polled[] = { { fileno(screen.keyboard), POLLIN },
				   { screen.wake.fd, POLLIN } };

	if (!screen.wake.has_hung_up && poll(polled, ARRAY_SIZE(polled), -1) > 0)
		screen.wake.has_hung_up =
			polled[0].revents & ~POLLIN ||
			(polled[1].revents && screen.wake.hear(screen.wake.self) == PRESS_HANGUP);
	return screen.wake.has_hung_up ? PRESS_HANGUP : PRESS_NOTHING;
}

int screen_read_key(void)
{
	static const struct {
		int code;
		enum press press;
	} named[] = {
		{ KEY_UP, PRESS_UP },	      { KEY_DOWN, PRESS_DOWN },
		{ KEY_LEFT, PRESS_LEFT },     { KEY_RIGHT, PRESS_RIGHT },
		{ KEY_PPAGE, PRESS_PAGE_UP }, { KEY_NPAGE, PRESS_PAGE_DOWN },
		{ KEY_HOME, PRESS_HOME },     { KEY_END, PRESS_END },
		{ KEY_BTAB, PRESS_BACK_TAB }, { KEY_F(1), PRESS_F1 },
		{ KEY_ENTER, PRESS_ENTER },   { KEY_BACKSPACE, PRESS_BACKSPACE },
		{ '\b', PRESS_BACKSPACE },
	};

	refresh();
	errno = 0;

	int code = getch();

	if (code == ERR && screen.wake.hear)
		return wait_for_key_or_wake();
	if (code == ERR)
		return errno == EINTR ? PRESS_NOTHING : PRESS_HANGUP;
	for (size_t i = 0; i < ARRAY_SIZE(named); i++)
		if (named[i].code == code)
			return named[i].press;
	return code <= UINT8_MAX ? code : PRESS_NOTHING;
}
