"""spark_job.py DATASET QUERIES ANSWERS: answer a JSON list of queries on two executors."""

import json
import sys
from pathlib import Path

from pyspark.sql import SparkSession

EXECUTORS = 2

dataset, queries, answers = map(Path, sys.argv[1:])
spark = (
    SparkSession.builder.master(f"local-cluster[{EXECUTORS},1,1024]")
    .config("spark.scheduler.minRegisteredResourcesRatio", 1)
    .config("spark.scheduler.maxRegisteredResourcesWaitingTime", "300s")
    .config("spark.cores.max", EXECUTORS)
    .config("spark.sql.shuffle.partitions", EXECUTORS)
    .config("spark.ui.enabled", False)
    .config("spark.ui.showConsoleProgress", False)
    .getOrCreate()
)
asked = json.loads(queries.read_text())
for table in asked["tables"]:
    spark.read.parquet(str(dataset / table)).createOrReplaceTempView(table)
rows = [[list(row) for row in spark.sql(query).collect()] for query in asked["queries"]]
# The tracker counts the driver too.
executors = len(spark.sparkContext._jsc.sc().statusTracker().getExecutorInfos()) - 1
answers.write_text(json.dumps({"executors": executors, "rows": rows}, default=int))
spark.stop()
