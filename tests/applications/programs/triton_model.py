"""Usage: triton_model.py KERNEL [NAME=VALUE...], where each value is in Python's syntax.

All kernels have one signature, because Triton takes seconds to compile a launcher for each.
"""

import ast
import os
import sys

import torch
import triton
import triton.language as tl


@triton.jit
def scale(x, y, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + at, 2 * tl.load(x + at, mask=at < n), mask=at < n)


@triton.jit
def softmax(x, y, n, BLOCK: tl.constexpr):
    tl.static_assert(BLOCK >= 64)
    at = tl.program_id(0) * n + tl.arange(0, BLOCK)
    row = tl.load(x + at)
    powers = tl.exp(row - tl.max(row, 0))
    tl.store(y + at, powers / tl.sum(powers, 0))


@triton.jit
def attention(x, y, n, BLOCK: tl.constexpr):
    rows = tl.program_id(0) * 64 + tl.arange(0, 64)
    keys = tl.arange(0, 32)
    head = tl.arange(0, BLOCK)
    query = tl.load(x + rows[:, None] * BLOCK + head[None, :]).to(tl.float16)
    peak = tl.full([64], -1e9, tl.float32)
    total = tl.zeros([64], tl.float32)
    out = tl.zeros([64, BLOCK], tl.float32)
    for start in range(0, n, 32):
        key = tl.load(x + (start + keys)[None, :] * BLOCK + head[:, None]).to(tl.float16)
        value = tl.load(y + (start + keys)[:, None] * BLOCK + head[None, :]).to(tl.float16)
        scores = tl.dot(query, key)
        higher = tl.maximum(peak, tl.max(scores, 1))
        weights = tl.exp(scores - higher[:, None])
        decay = tl.exp(peak - higher)
        total = total * decay + tl.sum(weights, 1)
        out = out * decay[:, None] + tl.dot(weights.to(tl.float16), value)
        peak = higher
    tl.store(y + rows[:, None] * BLOCK + head[None, :], out / total[:, None])


def launch(kernel, **options):
    x, y = torch.empty(1 << 20, torch.float32), torch.empty(1 << 20, torch.float32)
    built = kernel[(4,)](x, y, 1024, **options)
    torch.xpu.synchronize()
    print("Triton reports", built.n_regs, "registers and", built.n_spills, "spilled bytes")


def autotune(sizes):
    configs = [triton.Config({"BLOCK": block}, num_warps=warps) for block, warps in sizes]
    tuner = triton.autotune(configs, key=["n"])(softmax)
    launch(tuner)
    for config, times in tuner.configs_timings.items():
        print(config.kwargs, config.num_warps, "is valid" if times[0] < 1e9 else "is invalid")
    with open(os.environ.get("TIMED_FILE", os.devnull), "w") as file:
        file.writelines(f"{start} {end}\n" for start, end in torch.timed)


def main(name, *settings):
    options = {key: ast.literal_eval(value) for key, value in (each.split("=") for each in settings)}
    if name == "autotune":
        autotune(**options)
    else:
        launch(globals()[name], **options)
    print("done")


main(*sys.argv[1:])
