"""A ReFrame test that passes when device buffers really arrive between two ranks.

reframe -c reframe_check.py -r

It runs on each partition that has the feature "gpu", in each of its programming environments.
"""

# ReFrame ships no type information.
# mypy: disable-error-code="import-not-found, import-untyped"
# mypy: allow-subclassing-any, allow-untyped-decorators

import reframe as rfm
import reframe.utility.sanity as sn
from reframe.core.builtins import run_after, sanity_function


@rfm.simple_test
class CudaAwareMpi(rfm.RunOnlyRegressionTest):
    descr = "MPI accepts CUDA device buffers"
    executable = "ompi-cuda-info"
    sourcesdir = None
    num_tasks = 2
    num_gpus_per_node = 1
    time_limit = "10m"

    @run_after("init")
    def describe_job(self) -> None:
        self.valid_systems = ["+gpu"]
        self.valid_prog_environs = ["*"]
        self.executable_opts = ["verify"]
        # Not every scheduler tells ReFrame the exit status.
        self.postrun_cmds = ['echo "exit status $?"']

    @sanity_function
    def device_buffers_work(self) -> object:
        codes = sn.evaluate(sn.extractall(r"\[([a-z]+(?:-[a-z0-9]+)+)\]", self.stdout, 1))
        message = f"device buffers fail or could not be tried: {', '.join(codes) or self.stdout}"
        return sn.assert_found(r"^exit status 0$", self.stdout, msg=message)
