"""Labels the chains of overlapping intervals in a BED file with polars-bio, and prints how many there are."""

import sys

import polars as pl
import polars_bio as pb

pb.set_option("datafusion.execution.target_partitions", str(pl.thread_pool_size()))
schema = {"chrom": pl.String, "start": pl.Int32, "end": pl.Int32}
intervals = pl.read_csv(sys.argv[1], separator="\t", has_header=False, schema=schema)
intervals.config_meta.set(coordinate_system_zero_based=True)
print(pb.cluster(intervals, output_type="polars.DataFrame")["cluster"].max() + 1)
