"""Running jobs on every core."""

import multiprocessing
import os
import signal
from collections.abc import Generator
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool

import cv2

from adnet_ros.evaluation.jobs import Job, Outcome


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_jobs(jobs: list[Job], workers: int) -> Generator[Outcome, None, None]:
    """Outcomes as they come: the saved ones first. A job that fails gives an outcome too."""
    pending = []
    for job in jobs:
        if outcome := job.saved():
            yield outcome
        else:
            pending.append(job)
    if min(workers, len(pending)) <= 1:
        yield from map(_run, pending)
        return
    crashed: list[Job] = []
    yield from _in_processes(pending, workers, crashed)
    # One crash, in a decoder say, ends the whole pool. Alone, only the guilty job crashes again.
    for job in crashed:
        again: list[Job] = []
        yield from _in_processes([job], 1, again)
        if again:
            yield job.failed("The process that ran it crashed or ran out of memory.")


def _in_processes(
    jobs: list[Job], workers: int, crashed: list[Job]
) -> Generator[Outcome, None, None]:
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(min(workers, len(jobs)), context, cv2.setNumThreads, (1,))
    try:
        # Workers inherit the block, so Ctrl-C reaches only this process, which then ends them.
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            futures = {pool.submit(_run, job): job for job in jobs}
        finally:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})
        for future in as_completed(futures):
            try:
                yield future.result()
            except BrokenProcessPool:
                crashed.append(futures[future])
    except BaseException:
        for worker in multiprocessing.active_children():
            worker.terminate()
        raise
    finally:
        pool.shutdown()


def _run(job: Job) -> Outcome:
    try:
        return job.run()
    except Exception as error:  # one sequence must not lose the rest
        return job.failed(f"{type(error).__name__}: {error}")
