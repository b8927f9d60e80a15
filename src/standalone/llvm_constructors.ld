/* Takes the constructors out of start-up, in their order. modules.c runs them. */
SECTIONS {
	llvm_constructors : { KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*))) KEEP(*(.init_array)) }
}
