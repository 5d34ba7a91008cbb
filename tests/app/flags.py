"""Flags and variables that several modules give to the executable."""

IN_PARTS = "--set=execution.part_clusters=1"
SEPARATE_MIRRORS = {"TPCZIP_TEST_SEPARATE_MIRRORS": "1"}
# The field and the frame length of the samples that do not store them.
TOLD = ["--solenoid-bz", "-5.00668", "--max-time-bin", "114049"]
QUICK = "--set=storage.deflate_level=0"
DECODERS = {
    "host": "--set=execution.kernels=host",
    "team": "--set=execution.kernels=team",
    "reference": "--set=decompression.decoder=reference",
}
