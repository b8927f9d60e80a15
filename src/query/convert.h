/* The tables, as formats of `data convert`. A pipe must have been opened with `stores_pipe`. */
#pragma once

#include "export/export.h"

export_function export_sqlite;
/* The path is a dataset, which may exist: TABLE/RECORDING.parquet under it are this one's files. */
export_function export_parquet;
