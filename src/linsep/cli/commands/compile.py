"""`linsep compile`."""

from linsep.cli.display import say


def compile() -> None:
    """Compile the kernels for the usual jobs now, as when building a container.

    They are for this kind of processor. NUMBA_CACHE_DIR names the folder that keeps them.
    """
    from linsep import progress
    from linsep.cli.rehearsal import rehearsals

    jobs = rehearsals()
    for at, (name, job) in enumerate(jobs):
        progress.report("Compiling", at / len(jobs), name)
        with progress.muted():
            job()
    say("The kernels for the usual jobs are in the cache.")
