"""Runs linsep beside its peers, and prints the tables of docs/performance.md.

python benchmarks                     every table
python benchmarks maxent:MNIST teaching   some tables, or the jobs whose names hold a word
python benchmarks --search maxent     find each peer's best solver and tolerance again first
"""

import argparse
import platform
import warnings
from importlib.metadata import version

import maxent_jobs
import reading_jobs
import resource_jobs
import scaling_jobs
import tagging_jobs
import text_jobs
import textbook_jobs
import toolkit_jobs
from joblib import cpu_count

TABLES = {
    "maxent": maxent_jobs.headline,
    "other-data": maxent_jobs.other_data,
    "texts": text_jobs.texts,
    "features": text_jobs.features,
    "tagging": tagging_jobs.tagging_table,
    "textbook": textbook_jobs.textbook,
    "teaching": textbook_jobs.teaching,
    "toolkit": toolkit_jobs.toolkit,
    "reading": reading_jobs.reading,
    "scaling": scaling_jobs.scaling,
    "resources": resource_jobs.resources,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("tables", nargs="*", default=list(TABLES), help=", ".join(TABLES))
    parser.add_argument("--search", action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    versions = ", ".join(f"{name} {version(name)}" for name in ("numba", "numpy", "scikit-learn"))
    print(f"{cpu_count()} cores, Python {platform.python_version()}, {versions}")
    for wanted in options.tables:
        name, _, word = wanted.partition(":")
        if options.search:
            maxent_jobs.search(name, word)
        print(f"\n### {name}\n")
        for index, cells in enumerate(
            TABLES[name](lambda job, word=word: word.lower() in job.lower())
        ):
            print("|", " | ".join(cells), "|", flush=True)
            if index == 0:
                print("|---" * len(cells) + "|")
