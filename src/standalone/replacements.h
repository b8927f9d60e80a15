/*
 * The single file is the ordinary build's objects, linked statically. It must load no code from
 * the machine, whose C library is another than its own. So the linker sends each call that would
 * to a replacement in this folder (--wrap, in meson.build), and no other code knows of the build.
 */
#pragma once

#define REPLACEMENT(function) typeof(function) replaced_##function __asm__("__wrap_" #function)
#define ORIGINAL(function) typeof(function) original_##function __asm__("__real_" #function)
