"""ClickHouse and Spark, as a child process runs them.

Either would change the process that runs the tests: its signal handlers, its threads
and its environment.
"""

import os
from importlib import import_module

import pyarrow as pa
from pyarrow import feather

_engine = None


class QueryError(Exception):
    """Any engine's error, in a form that the parent process can unpickle."""


def start(host, folder, zone):
    global _engine
    os.chdir(folder)
    _engine = host(zone)


def call(method, *arguments):
    try:
        return getattr(_engine, method)(*arguments)
    except Exception as error:
        raise QueryError(str(error)[:2000]) from None


class ClickHouse:
    def __init__(self, zone):
        self.session = import_module("chdb.session").Session()
        # The limits on a query's size are those that the docs advise for large trees.
        self.session.query(
            f"SET session_timezone = '{zone}', max_threads = 1, "
            "max_query_size = 100000000, max_ast_elements = 10000000"
        )

    def create(self, table):
        # Every datetime has a zone here, and UTC leaves a naive one's clock as it is.
        fields = [
            field.with_type(pa.timestamp(field.type.unit, field.type.tz or "UTC"))
            if pa.types.is_timestamp(field.type)
            else field
            for field in table.schema
        ]
        feather.write_feather(table.cast(pa.schema(fields)), "t.arrow")
        self.session.query(
            "CREATE OR REPLACE TABLE t ENGINE = Memory AS "
            "SELECT * FROM file('t.arrow') "
            "SETTINGS schema_inference_use_cache_for_file = 0"
        )

    def run(self, query):
        stream = self.session.query(query, "ArrowStream").bytes()
        columns = pa.ipc.open_stream(stream).read_all().columns if stream else []
        return list(zip(*(column.to_pylist() for column in columns), strict=True))

    def stop(self):
        self.session.close()


class Spark:
    def __init__(self, zone):
        os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
        settings = {
            "spark.master": "local[1]",
            "spark.ui.enabled": "false",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.sql.session.timeZone": zone,
            # As before Spark 4, a cast of bad text gives NULL and no error.
            "spark.sql.ansi.enabled": "false",
            # These only save time on small tables.
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
            "spark.sql.codegen.wholeStage": "false",
            "spark.sql.codegen.factoryMode": "NO_CODEGEN",
            "spark.sql.shuffle.partitions": "1",
        }
        builder = import_module("pyspark.sql").SparkSession.builder
        self.session = builder.config(map=settings).getOrCreate()

    def create(self, table):
        types = import_module("pyspark.sql.pandas.types")
        schema = types.from_arrow_schema(table.schema, prefer_timestamp_ntz=True)
        self.session.createDataFrame(table, schema).createOrReplaceTempView("t")

    def run(self, query):
        return list(map(tuple, self.session.sql(query).collect()))

    def stop(self):
        self.session.stop()
