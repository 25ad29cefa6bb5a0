"""Runs the functions of a library that `pintail_add_extension` built, inside DataFusion or Spark.

pintail.load("calc.duckdb_extension").register(context)
"""

from pintail.errors import FunctionError, LoadError
from pintail.library import Library, load

__all__ = ["FunctionError", "Library", "LoadError", "load"]
