import tpczip

NAMES = ("sector", "row", "time", "pad", "sigmaTime", "sigmaPad", "qMax", "qTot", "flags")


def write(path, clusters, **options):
    tpczip.write_clusters(path, clusters, **{"solenoid_bz": -5.00668, "max_time_bin": 1000, **options})
    return path


def records(clusters):
    return sorted(zip(*(clusters[name].tolist() for name in NAMES), strict=True))


def plain_clusters(count, **given):
    return {name: [0] * count for name in NAMES} | given
