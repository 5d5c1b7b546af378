"""PySpark's daemon, whose workers import the installed PySpark and not Spark's zipped copy.

A zip has no bytecode, so each worker would compile PySpark, and read the zip's index many times.
"""

import gc
import sys

if __name__ == "__main__":
    sys.path[:] = [path for path in sys.path if not path.endswith((".zip", ".jar"))]
    sys.path_importer_cache.clear()
    gc.set_threshold(100_000)  # imports make many objects and little garbage
    from pyspark.daemon import manager

    manager()
