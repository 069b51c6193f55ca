"""The command line, the Spark stages and the warehouse."""
