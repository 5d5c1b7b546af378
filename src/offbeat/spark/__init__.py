"""The same searches and counts over the partitions of a Spark cluster.

Importing this needs no PySpark, so that its absence can be explained.
"""

from offbeat.spark.dataset import SparkDataset
from offbeat.spark.reader import read_frame, read_paths
from offbeat.spark.writing import write_findings, write_scores

__all__ = ["SparkDataset", "read_frame", "read_paths", "write_findings", "write_scores"]
