Defines events at functions, source lines and USDT markers of a program, a
library or the kernel. *record*, *stat* and *trace* then take them as
tracepoints. A probe costs nothing until it is recorded, and stays until it is
removed. Adding, listing and removing probes needs root.

A place is _FUNC_, _FUNC_%return, _FUNC_+_OFFSET_, _FUNC_:_LINE_, _FILE_:_LINE_
or %sdt\__PROVIDER_:_NAME_. An argument is a variable's name, $params, or a
kernel fetch argument such as %di or $retval.

# EXAMPLES

```
dwell probe -x ./server 'handle size path:string'
dwell record -e probe_server:handle -- ./server
dwell script
dwell probe --del 'probe_server:*'
```

# SEE ALSO

*dwell*(1), and _probe.md_ in dwell's documentation folder.
