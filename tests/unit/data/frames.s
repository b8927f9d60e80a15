# The source of tests/fuzz/corpus/unwind/x86_64-v*, which have both .eh_frame and .sframe:
#   as --gsframe frames.s -o frames.o && ld -s -N --eh-frame-hdr frames.o
# binutils 2.40 writes version 1, 2.44 version 2, and 2.47 version 3. That takes --defsym FLEXIBLE=1.
	.globl _start
_start:	.cfi_startproc
	push %rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
	call large
	leave
	.cfi_def_cfa %rsp, 8
	ret
	.cfi_endproc

large:	.cfi_startproc
	sub $70000, %rsp
	.cfi_def_cfa_offset 70008
	.fill 300, 1, 0x90
	add $69000, %rsp
	.cfi_def_cfa_offset 1008
	add $1000, %rsp
	.cfi_def_cfa_offset 8
	ret
	.cfi_endproc

# Only version 3 can describe a frame that is aligned anew.
.ifdef FLEXIBLE
	.cfi_startproc
	lea 8(%rsp), %r10
	.cfi_def_cfa %r10, 0
	and $-32, %rsp
	push -8(%r10)
	push %rbp
	mov %rsp, %rbp
	.cfi_escape 0x10, 6, 2, 0x76, 0
	push %r10
	.cfi_escape 0x0f, 3, 0x76, 0x78, 6
	ud2
	.cfi_endproc
.endif
