"""The work on arrays and Arrow batches. Imports no Spark."""
