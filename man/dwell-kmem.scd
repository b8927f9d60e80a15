Records the tracepoints of the kernel's slab and page allocators, and sums them by
call site or by allocation. Recording is system-wide unless *--per-process* is
given.

# EXAMPLES

```
dwell kmem record --slab -g -- make
dwell kmem stat --caller
dwell report --weight live-bytes
```

# SEE ALSO

*dwell*(1), and _kernel-memory.md_ in dwell's documentation folder.
