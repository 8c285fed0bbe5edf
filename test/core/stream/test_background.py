import os
import select
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing

import numpy as np
import pytest
from support.probe import Rig

from tracking_nodes.core.errors import ExpectedError
from tracking_nodes.core.stream.background import Background
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Reading

BURN = """
import time
start = time.thread_time()
while time.thread_time() - start < 0.2:
    pass
"""


def run(background, function, *arguments):
    background.start(function, *arguments, real_time=True)
    return background.take(real_time=False)


@pytest.mark.parametrize("process", [False, True])
def test_without_hurry_a_job_runs_inline(process):
    background = Background(process)
    background.start(lambda: threading.get_ident(), real_time=False)
    assert background.busy
    assert background.take(real_time=True) == threading.get_ident()
    assert (background.busy, background.take(real_time=False)) == (False, None)
    background.start(int, "x", real_time=False)
    with pytest.raises(ValueError, match="invalid literal"):
        background.take(real_time=False)


def test_a_real_time_job_is_not_waited_for_and_a_cancelled_one_is_forgotten():
    with closing(Background()) as background:
        release = threading.Event()
        background.start(release.wait, real_time=True)
        assert (background.take(real_time=True), background.busy) == (None, True)
        background.cancel()
        background.start(abs, -7, real_time=True)
        release.set()
        assert background.take(real_time=False) == 7


def test_a_process_outlives_errors_and_sigint_and_restarts_after_dying():
    with closing(Background(process=True)) as background:
        assert run(background, np.sum, np.ones(4_000_000)) == 4_000_000
        first = run(background, os.getpid)
        os.kill(first, signal.SIGINT)
        with pytest.raises(ValueError, match="invalid literal"):
            run(background, int, "x")
        assert run(background, os.getpid) == first != os.getpid()
        with pytest.raises(ExpectedError, match="ended with status 3"):
            run(background, os._exit, 3)
        second = run(background, os.getpid)
        background.start(time.sleep, 3600, real_time=True)
    with pytest.raises(ProcessLookupError):
        os.kill(second, 0)


def test_a_process_that_holds_the_gil_ends_with_its_killed_parent():
    program = (
        "import time; from tracking_nodes.core.stream.background import Background; "
        "job = 'print(1, flush=True); sum(range(10**10))'; "
        "Background(True).start(exec, job, real_time=True); time.sleep(600)"
    )
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline() == b"1\n"
        parent.kill()
        # The pipe closes when the worker, which shares it, has ended too.
        assert select.select([parent.stdout], [], [], 30)[0]
        assert parent.stdout.read() == b""


@pytest.mark.parametrize(("process", "real_time"), [(False, False), (False, True), (True, True)])
def test_a_jobs_cpu_time_counts_once(process, real_time):
    class Burner(Rig):
        def process(self, inputs):
            self.background.start(exec, BURN, {}, real_time=inputs.real_time)
            self.background.take(real_time=False)

        def finish(self):
            exec(BURN, {})

    with closing(Pipeline(Burner, {})) as pipeline:
        pipeline.capability.background = Background(process)
        for name in ("camera_info", "image"):
            pipeline.add(name, Reading(1, "camera"))
        list(pipeline.steps(newest_only=real_time))
        pipeline.finish()
        assert pipeline.summary()["cpu_ms_mean"] == pytest.approx(450, abs=90)
