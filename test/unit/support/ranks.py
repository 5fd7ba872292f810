"""Processes that form a gloo group on the loopback address, and run the functions sent to them."""

import math
import multiprocessing.connection
import os
import sys
import traceback
from contextlib import suppress
from datetime import timedelta

import pytest

_WAIT = 1200
on_numpy = pytest.mark.parametrize("target", ["numpy"], indirect=True)
"""It spares each rank the C compiler."""


def _serve(rank, count, store, environment, pipe):
    os.environ.update(environment, GLOO_SOCKET_IFNAME="lo0" if sys.platform == "darwin" else "lo")
    import torch
    import torch.distributed as dist
    from torch.distributed.device_mesh import DeviceMesh

    torch.set_num_threads(1)
    limit = timedelta(seconds=_WAIT)
    dist.init_process_group("gloo", f"file://{store}", limit, count, rank)
    meshes = {}
    while task := pipe.recv():
        shape, os.environ["KOPT_TARGET"], function, arguments = task
        try:
            if shape not in meshes:
                ranks = torch.arange(torch.Size(shape).numel()).reshape(shape)
                meshes[shape] = DeviceMesh("cpu", ranks)
            is_member = meshes[shape].get_coordinate() is not None
            pipe.send((None, function(meshes[shape], *arguments) if is_member else None))
        except Exception:
            pipe.send((traceback.format_exc(), None))


class Ranks:
    """They start when they are first needed, and again after a failure."""

    def __init__(self, folder, count=4):
        self._folder, self._count = folder, count
        self._processes, self._pipes, self._starts = [], [], 0

    def _start(self):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(["torch.distributed.tensor", "kopt.compiling.modules"])
        self._starts += 1
        settings = {name: x for name, x in os.environ.items() if name.startswith("KOPT_")}
        common = self._count, self._folder / f"store{self._starts}"
        for rank in range(self._count):
            ours, theirs = context.Pipe()
            arguments = rank, *common, settings | {"KOPT_THREADS": "1"}, theirs
            self._processes.append(process := context.Process(target=_serve, args=arguments))
            self._pipes.append(ours)
            process.start()
            theirs.close()

    def run(self, shape, function, *arguments):
        """What `function(mesh, *arguments)` gives on each rank of a mesh. None from a dead one."""
        if not self._processes:
            self._start()
        shape, results = (shape,) if isinstance(shape, int) else shape, {}
        for pipe in self._pipes:
            pipe.send((shape, os.environ.get("KOPT_TARGET", "c"), function, arguments))
        while waiting := [pipe for pipe in self._pipes if pipe not in results]:
            failure, ready = "no answer", multiprocessing.connection.wait(waiting, _WAIT)
            for pipe in ready[:1]:
                failure = results[pipe] = None
                with suppress(EOFError):
                    failure, results[pipe] = pipe.recv()
            if failure:
                self.stop()
                raise AssertionError(failure)
        return [results[pipe] for pipe in self._pipes][: math.prod(shape)]

    def stop(self):
        for process in self._processes:
            process.kill()
            process.join()
        self._processes, self._pipes = [], []
