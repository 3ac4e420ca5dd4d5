"""Times E1 to E6 on a CUDA GPU in pixfuse and torch.compile, beside a device copy, and checks them.

Data is on the device, and the L2 cache is flushed before every launch. Needs CuPy and PyTorch.
"""

import os
import sys
import tempfile
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

import binding
import torch
from common import markdown_table
from expressions import Array, Expression, expressions
from gpu_timing import ROUNDS, Launch, device_copy, microseconds

LENGTH = 2**26
# A peer promises no bound on its floats; this only shows that it computed the same thing.
PEER_FLOAT_ERROR = 100


def device_buffer(tensor: torch.Tensor, dtype: str) -> binding.Buffer:
    """Describes a tensor on the GPU."""
    strides = [stride * tensor.element_size() for stride in tensor.stride()]
    return binding.buffer_at(tensor.data_ptr(), dtype, tuple(tensor.shape), strides, "cuda")


class Pixfuse:
    """Builds its plan at the first call."""

    def __init__(self, expression: Expression, inputs: Mapping[str, torch.Tensor]) -> None:
        dtype = expression.dtype
        self.output = torch.zeros(expression.shape, dtype=getattr(torch, dtype), device="cuda")
        self._text = expression.text
        self._inputs = {name: device_buffer(tensor, dtype) for name, tensor in inputs.items()}
        self._arguments = (device_buffer(self.output, dtype), binding.run_options("cuda"))
        self._plan: binding.ExpressionPlan | None = None

    def __call__(self) -> None:
        self._plan = self._plan or binding.ExpressionPlan(self._text, self._inputs)
        self._plan.run(*self._arguments)


class Torch:
    """Compiles at the first call, for these shapes alone."""

    def __init__(self, expression: Expression, inputs: Mapping[str, torch.Tensor]) -> None:
        formula, rounds = expression.formula, expression.dtype == "uint8"

        def compute(*tensors: torch.Tensor) -> torch.Tensor:
            result = formula(torch, *tensors)
            return result.round().to(torch.uint8) if rounds else result

        torch.compiler.reset()
        self._compiled = torch.compile(compute, dynamic=False, fullgraph=True)
        self._inputs = [inputs[name] for name in expression.names]

    def __call__(self) -> None:
        self.output = self._compiled(*self._inputs)


def first_result_milliseconds(launch: Launch) -> float:
    """By the host's clock, until the device has finished."""
    torch.cuda.synchronize()
    start = time.perf_counter()
    launch()
    torch.cuda.synchronize()
    return 1e3 * (time.perf_counter() - start)


def measure(
    expression: Expression, inputs: Mapping[str, Array]
) -> tuple[dict[str, float], dict[str, Array]]:
    """Times by row of the table, and outputs by contender."""
    tensors = {name: torch.from_numpy(array).cuda() for name, array in inputs.items()}
    contenders: dict[str, Pixfuse | Torch] = {
        "pixfuse": Pixfuse(expression, tensors),
        "torch.compile": Torch(expression, tensors),
    }
    times = {f"{name} first": first_result_milliseconds(run) for name, run in contenders.items()}
    times |= microseconds({"copy": device_copy(expression.bytes_moved // 2), **contenders})
    return times, {name: run.output.cpu().numpy() for name, run in contenders.items()}


def faults(
    expression: Expression, inputs: Mapping[str, Array], outputs: Mapping[str, Array]
) -> list[str]:
    """A line for each output that is wrong."""
    reference = expression.reference(inputs)
    lines = []
    for name, output in outputs.items():
        error = expression.error(output, reference)
        if error > (1 if name == "pixfuse" or expression.dtype == "uint8" else PEER_FLOAT_ERROR):
            lines.append(f"{expression.name}, {name}: the error is {error:.3g} times its bound")
    return lines


def print_table(results: Mapping[str, Mapping[str, float]]) -> None:
    """In Markdown, with a column for each expression."""
    columns = results.values()
    rows = [[name, *(f"{t[name]:.1f}" for t in columns)] for name in ("copy", "pixfuse")]
    rows += [
        ["torch.compile", *(f"{t['torch.compile']:.1f}" for t in columns)],
        ["pixfuse / torch.compile", *(f"{t['pixfuse'] / t['torch.compile']:.2f}" for t in columns)],
        ["share of the copy's bandwidth", *(f"{t['copy'] / t['pixfuse']:.0%}" for t in columns)],
    ]
    rows += [
        [f"first result, {name}, ms", *(f"{t[f'{name} first']:.0f}" for t in columns)]
        for name in ("pixfuse", "torch.compile")
    ]
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    print(f"Microseconds; medians of {ROUNDS}. First results start from empty kernel caches.\n")
    print(markdown_table(["", *results], rows), flush=True)


def main() -> None:
    """Prints the table, and fails if an output is wrong."""
    cases = expressions(LENGTH)
    folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    with folder as caches, ThreadPoolExecutor() as pool:
        for name in ("PIXFUSE_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR"):
            os.environ[name] = f"{caches}/{name}"
        os.environ["CUDA_CACHE_DISABLE"] = "1"  # NVRTC keeps its results there too
        binding.Memory(1, "cuda")  # starts the device
        inputs = list(pool.map(Expression.inputs, cases))
        times, outputs = zip(*map(measure, cases, inputs), strict=True)
        print_table({case.name: row for case, row in zip(cases, times, strict=True)})
        wrong = [line for lines in pool.map(faults, cases, inputs, outputs) for line in lines]
    if wrong:
        sys.exit("\n".join(wrong))


if __name__ == "__main__":
    main()
