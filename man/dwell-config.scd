Shows or sets the defaults that dwell shares with perf. They are read from
_/etc/perfconfig_ and then _~/.perfconfig_, or only from the file that
*PERF_CONFIG* names. Options on the command line override them.

With a key, shows its value. With _KEY_=_VALUE_, writes that to _~/.perfconfig_,
or to *PERF_CONFIG*, and leaves the rest of the file as it is.

# EXAMPLES

```
dwell config call-graph.record-mode=dwarf report.children=false
dwell config --list
```

# SEE ALSO

*dwell*(1), and _as-perf.md_ in dwell's documentation folder, which lists the keys.
