"""The same searches and counts over the partitions of a Spark cluster.

Importing this needs no PySpark, so that its absence can be explained.
"""

from offbeat.spark.dataset import SparkDataset
from offbeat.spark.functions import write_findings, write_scores
from offbeat.spark.reader import Paths

__all__ = ["Paths", "SparkDataset", "write_findings", "write_scores"]
