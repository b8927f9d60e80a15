#include "model/runtime_names.h"

#include <string.h>

#include "base/text.h"

/* In each list a space ends every word, and a word that ends in '*' is a prefix. */

static const char modules[] =
	"libc.so* libc-2.* libc.musl-* ld-linux* ld-musl-* ld-2.* ld.so* ld64.so* "
	"libpthread.so* libpthread-2.* libm.so* libm-2.* libmvec.so* libdl.so* libdl-2.* "
	"librt.so* librt-2.* libresolv* libnss_* libstdc++.so* libc++.so* libc++abi.so* "
	"libgcc_s* libgomp* libomp.so* libatomic.so* libasan.so* libtsan.so* libubsan.so* "
	"libstd-* [vsyscall] ";

/* C++, Rust, and what Go has outside its standard packages. */
static const char language_functions[] =
	"std::* __gnu_cxx::* core::* alloc::* _ZSt* _ZNSt* _ZNKSt* _ZNSo* _ZNSi* _ZN9__gnu_cxx* "
	"_ZNK9__gnu_cxx* _Znw* _Zna* _Zdl* _Zda* _ZN3std* _ZN4core3ops* _ZN4core3ptr* "
	"_ZN5alloc* _Unwind_* GOMP_* gomp_* execute_native_thread_routine "
	"hashbrown::* std_detect::* compiler_builtins::* _ZN4core* _ZN9hashbrown* "
	"golang.org/x/sys/* vendor/golang.org/* type..* type:.* aeshashbody cmpbody countbody "
	"indexbody indexbytebody memeqbody gogo gosave_systemstack_switch gcWriteBarrier ";

/* The first word of the path of each package of Go's standard library. */
static const char go_packages[] =
	"archive bufio bytes cmp compress container context crypto database debug embed encoding "
	"errors expvar flag fmt go hash html image index internal io iter log maps math mime net "
	"os path plugin reflect regexp runtime slices sort strconv strings sync syscall testing "
	"text time unicode unique weak ";

/* What compilers of C put after a dot, in the name of a copy or a piece of a function. */
static const char clone_suffixes[] =
	"cold cold.* part.* isra.* constprop.* lto_priv.* llvm.* localalias* __uniq.* ";

static const char interpreter_files[] =
	"python python2* python3* libpython* node nodejs libnode.so* java libjvm.so libjli.so "
	"libjava.so libjimage.so libnio.so libnet.so libzip.so ";

/* For an interpreter that is linked into a program of another name. */
static const char interpreter_functions[] = "_Py* Builtins_* v8::* node::* ";

/* What a static binary has of glibc or musl, where a thread waits or spends its time. */
static const char c_functions[] =
	"__* _IO_* _dl_* _int_* _nl_* _itoa* _exit _Exit _Fork pthread_* sem_wait sem_timedwait "
	"sem_clockwait sem_post thrd_join thrd_sleep mtx_lock mtx_timedlock cnd_wait "
	"cnd_timedwait futex_wait futex_wake do_futex_wait* lll_* create_thread allocate_stack "
	"new_do_write sysmalloc* malloc_consolidate tcache_get tcache_put unlink_chunk* "
	"munmap_chunk do_system msort_with_tmp* buffered_vfprintf printf_positional syscall "
	"syscall_cp_c sccp read readv pread pread64 preadv preadv2 write writev pwrite pwrite64 "
	"pwritev pwritev2 open open64 openat openat64 creat close lseek lseek64 fsync fdatasync "
	"sync syncfs sync_file_range msync ftruncate ftruncate64 fallocate fallocate64 "
	"posix_fallocate flock lockf fcntl fcntl64 ioctl stat stat64 fstat fstat64 lstat "
	"lstat64 fstatat fstatat64 statx unlink unlinkat rename renameat mkdir rmdir readdir "
	"readdir64 getdents64 sendfile sendfile64 splice copy_file_range mmap mmap64 munmap "
	"mremap mprotect madvise brk sbrk poll ppoll select pselect epoll_wait epoll_pwait "
	"epoll_pwait2 accept accept4 connect recv recvfrom recvmsg recvmmsg send sendto sendmsg "
	"sendmmsg getaddrinfo eventfd_read eventfd_write mq_receive mq_timedreceive mq_send "
	"msgrcv msgsnd semop semtimedop sleep usleep nanosleep clock_nanosleep pause sigsuspend "
	"sigwait sigwaitinfo sigtimedwait sched_yield wait waitpid waitid wait3 wait4 fork "
	"vfork execve execv execvp posix_spawn posix_spawnp system popen pclose exit kill raise "
	"abort clock_gettime gettimeofday getrandom fopen fopen64 fclose fflush fread fwrite "
	"fgets fputs fgetc fputc getc putc getchar putchar puts getline getdelim printf fprintf "
	"vfprintf sprintf snprintf vsnprintf scanf fscanf sscanf malloc calloc realloc free "
	"cfree memalign posix_memalign aligned_alloc memcpy memmove memset memcmp memchr "
	"mempcpy strlen strnlen strcmp strncmp strcpy strncpy strchr strrchr strstr strdup "
	"strtol strtoul strtod qsort qsort_r ";

static const char start_functions[] =
	"_start _start_c __libc_start_* libc_start_main_stage2 start_thread clone clone3 "
	"__clone* __GI___clone* thread_start execute_native_thread_routine gomp_thread_start "
	"std::rt::* std::panic* std::thread::_* std::sys::backtrace::* "
	"std::sys_common::backtrace::* core::ops::function::* runtime.goexit* runtime.main "
	"runtime.mstart* runtime.mcall* runtime.systemstack* runtime.clone* runtime.rt0_go* "
	"runtime.newproc* runtime.park_m _rt0_* std::thread::Builder::* std::thread::lifecycle* ";

static bool is_listed(const char *list, const char *name)
{
	for (const char *end; (end = strchr(list, ' ')); list = end + 1) {
		bool is_prefix = end[-1] == '*';
		size_t length = (size_t)(end - list) - is_prefix;

		/* A symbol may have a version, as in "read@GLIBC_2.2.5". */
		if (*list == *name && !strncmp(name, list, length) &&
		    (is_prefix || !name[length] || name[length] == '@'))
			return true;
	}
	return false;
}

bool is_runtime_module(const char *module)
{
	return is_listed(modules, module);
}

/* Rust's "<TYPE as TRAIT>::method" is its type's; or its trait's, for a type such as T or [u8]. */
static const char *rust_owner(const char *function)
{
	const char *type = function + strspn(function, "<&*");
	const char *trait = strstr(type, " as ");

	if (starts_with(type, "mut ") || starts_with(type, "dyn "))
		type += strlen("mut ");
	return trait && type[strcspn(type, ": ")] != ':' ? trait + strlen(" as ") : type;
}

/* Methods of types that are built in, such as <[T]>::sort and <u64>::pow. */
static bool is_of_rust_primitive(const char *function)
{
	const char *end = strstr(function, ">::");

	if (!end || strstr(function, " as "))
		return false;
	for (const char *at = function + 1; at < end && *at != '<' && *at != '>'; at++)
		if (*at == ':')
			return false;
	return true;
}

static bool is_of_go_library(const char *function)
{
	size_t length = strcspn(function, "./");
	char package[16] = "";

	if (!function[length] || length >= sizeof(package))
		return false;
	memcpy(package, function, length);
	return is_listed(go_packages, package) && !is_listed(clone_suffixes, function + length + 1);
}

bool is_runtime_function(const char *function)
{
	/* Cython gives the program's functions names that are reserved for the runtime. */
	if (starts_with(function, "__pyx_"))
		return false;
	if (*function == '<')
		return is_listed(language_functions, rust_owner(function)) ||
		       is_of_rust_primitive(function);
	return is_listed(language_functions, function) || is_of_go_library(function) ||
	       is_listed(c_functions, function) || is_start_function(function) ||
	       strstr(function, "@plt") || starts_with(function, "operator new") ||
	       starts_with(function, "operator delete");
}

bool is_runtime_source(const char *path)
{
	return strstr(path, "/include/c++/") || starts_with(path, "/rustc/") ||
	       starts_with(path, "/rust/deps/") ||
	       (strstr(path, "/include/") && strstr(path, "/bits/"));
}

bool is_start_function(const char *function)
{
	return is_listed(start_functions, function) ||
	       (strstr(function, "std::sys::") && ends_with(function, "::thread_start")) ||
	       (strstr(function, "core::ops::function::") && strstr(function, "::call_once"));
}

bool is_interpreter_file(const char *path)
{
	return is_listed(interpreter_files, basename(path)) || strstr(path, "/lib-dynload/");
}

bool is_interpreter_function(const char *function)
{
	return is_listed(interpreter_functions, function);
}

bool is_unnamed_script_function(const char *function)
{
	return is_listed("Interpreter Builtins_InterpreterEntryTrampoline "
			 "Builtin:InterpreterEntryTrampoline ",
			 function);
}

bool is_exec_function(const char *function)
{
	static const char *const names[] = { "execve",	      "__execve", "__GI_execve",
					     "__GI___execve", "execveat", "fexecve" };

	for (size_t i = 0; function && i < ARRAY_SIZE(names); i++)
		if (!strcmp(function, names[i]))
			return true;
	return false;
}
