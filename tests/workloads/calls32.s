# A 32-bit x86 process that needs no C library: getpid(), close(77), exit(0).
	.globl _start
_start:	mov $20, %eax
	int $0x80
	mov $6, %eax
	mov $77, %ebx
	int $0x80
	mov $1, %eax
	xor %ebx, %ebx
	int $0x80
