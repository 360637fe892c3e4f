"""What a GPU can do wrong, shown with a faked one: the CPU does its sums."""

import copy
import functools
import logging
import sys
import types
from contextlib import nullcontext

import numpy as np
import pytest
import torch
from networks import CPU, inputs_of, random_network, render, stack_of, tiny
from scenes import make_bracket, stops_off
from torch.nn import functional

from hdrmerge import InputError, ResourceError
from hdrmerge.network import devices, loaded
from hdrmerge.network.loaded import LoadedNetwork
from hdrmerge.network.model import AHDRNet, DenseBlock
from hdrmerge.network.training import objective
from hdrmerge.network.training.optimiser import Optimiser
from hdrmerge.network.training.pool import Batch

CUDA, MPS = torch.device("cuda"), torch.device("mps")
NO_KERNEL = RuntimeError("CUDA error: no kernel image is available for execution on the device")
NO_MEMORY = [
    torch.OutOfMemoryError(),
    torch.AcceleratorError("CUDA error: out of memory"),
    RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
    RuntimeError("cuDNN error: CUDNN_STATUS_ALLOC_FAILED"),
    RuntimeError("cuDNN error: CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED"),
    RuntimeError("GET was unable to find an engine to execute this computation"),
    RuntimeError("MPS backend out of memory (MPS allocated: 8.91 GB, max allowed: 9.07 GB)"),
    RuntimeError("Invalid buffer size: 4.13 GB"),
]


@pytest.fixture(autouse=True)
def gpu(monkeypatch):
    """Both GPUs, whose tensors stay on the CPU. Hooks see each upload and each convolution."""
    gpu = types.SimpleNamespace(present={"cuda", "mps"})
    gpu.on_upload = gpu.on_convolution = lambda *_: None
    to, convolve = torch.Tensor.to, functional.conv2d

    def upload(tensor, *arguments, **options):
        if arguments and str(arguments[0]) in ("cuda", "mps"):
            gpu.on_upload(str(arguments[0]))
            arguments = CPU, *arguments[1:]
        return to(tensor, *arguments, **options)

    def convolution(features, weight, *arguments):
        gpu.on_convolution(features, weight)
        bias = [each.float() for each in arguments[:1]]  # Most CPUs are very slow in float16.
        return convolve(features.float(), weight.float(), *bias, *arguments[1:]).to(features.dtype)

    monkeypatch.setattr(torch.Tensor, "to", upload)
    monkeypatch.setattr(functional, "conv2d", convolution)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: "cuda" in gpu.present)
    has_mps = functools.wraps(torch.backends.mps.is_available)(lambda: "mps" in gpu.present)
    monkeypatch.setattr(torch.backends.mps, "is_available", has_mps)  # torch unwraps it.
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda _: "Testcard")
    monkeypatch.setattr(torch.cuda, "Stream", object)
    monkeypatch.setattr(torch.cuda, "stream", nullcontext)
    monkeypatch.setattr(devices, "can_compile", lambda _: False)
    yield gpu
    devices._fault_of.cache_clear()
    loaded._load.cache_clear()


@pytest.fixture(scope="module")
def stack():
    return stack_of(make_bracket(size=(151, 203), moving=True, shake=2))


def raising(error, when=lambda *_: True):
    def hook(*arguments, **_):
        if when(*arguments):
            raise copy.copy(error)

    return hook


def assert_merges_as_the_cpu_does(stack, runner, model):
    result, expected = render(stack, runner), render(stack, LoadedNetwork(model, CPU))
    assert stops_off(result, expected).max() < 0.02


@pytest.mark.parametrize("names", [("cuda", "mps", "cpu"), ("mps", "cpu"), ("cpu",)])
def test_auto_takes_cuda_then_mps_then_the_cpu(gpu, names):
    gpu.present = names
    assert devices.choose_device("auto").type == names[0]


@pytest.mark.parametrize("error", [NO_KERNEL, torch.cuda.DeferredCudaCallError("no driver")])
def test_auto_passes_over_a_gpu_that_torch_cannot_use(hdrmerge, tmp_path, gpu, error):
    gpu.present, gpu.on_upload = {"cuda"}, raising(error)
    make_bracket(size=(72, 96), moving=True).write(tmp_path / "room")
    result = hdrmerge("merge", "room", "--method", "ahdrnet")
    assert result.exit_code == 0
    assert f"cannot use the CUDA GPU ({error})" in result.stderr
    assert "on the CPU" in result.stderr


@pytest.mark.parametrize("name", ["cuda", "mps"])
@pytest.mark.parametrize(("present", "words"), [(False, "no such device"), (True, "no kernel")])
def test_a_named_device_that_is_absent_or_unusable_is_an_error(
    hdrmerge, tmp_path, gpu, name, present, words
):
    gpu.present, gpu.on_convolution = {name} if present else {}, raising(NO_KERNEL)
    make_bracket(size=(72, 96)).write(tmp_path / "room")
    result = hdrmerge("merge", "room", "--method", "ahdrnet", "--device", name)
    assert result.exit_code == 6
    assert f"--device {name}" in result.stderr and words in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["room"]


@pytest.mark.parametrize("error", NO_MEMORY, ids=str)
def test_every_librarys_lack_of_memory_shrinks_the_tile(stack, gpu, error):
    model = random_network(tiny())
    expected = render(stack, LoadedNetwork(model, CPU))
    gpu.on_convolution = raising(error, lambda features, _: features[0, 0].numel() > 20_000)
    assert stops_off(render(stack, LoadedNetwork(model, CUDA)), expected).max() < 0.02


def test_a_real_failure_to_allocate_is_known_as_one():
    with pytest.raises(RuntimeError) as caught:
        torch.empty(1 << 58)
    assert devices.is_out_of_memory(caught.value)


def test_other_faults_are_not_taken_for_a_lack_of_memory(stack, gpu):
    gpu.on_convolution = raising(NO_KERNEL)
    with pytest.raises(RuntimeError, match="no kernel image"):
        render(stack, LoadedNetwork(random_network(tiny()), CUDA))


@pytest.mark.parametrize("hook", ["on_upload", "on_convolution"])
def test_a_full_gpu_is_an_error_that_names_it(stack, gpu, hook):
    setattr(gpu, hook, raising(NO_MEMORY[2]))
    with pytest.raises(ResourceError, match=r"too little free memory.*Testcard.*--device cpu"):
        render(stack, LoadedNetwork(random_network(tiny()), CUDA))


@pytest.mark.parametrize("value", [torch.nan, torch.inf])
def test_where_half_precision_fails_float32_takes_over(stack, gpu, value):
    def spoil(features, _):
        if features.dtype == torch.float16:
            features[..., 20, 20] = value

    gpu.on_convolution, model = spoil, random_network(tiny())
    assert_merges_as_the_cpu_does(stack, LoadedNetwork(model, CUDA), model)


@pytest.mark.parametrize("device", ["cuda", "mps"])
def test_a_tile_with_nan_is_never_written(hdrmerge, tmp_path, gpu, device):
    gpu.on_convolution = lambda features, _: features[..., 20:21, 20:21].fill_(torch.nan)
    make_bracket(size=(72, 96), moving=True).write(tmp_path / "room")
    network = "--method", "ahdrnet", "--weights", "compact", "--device", device
    result = hdrmerge("merge", "room", *network)
    assert result.exit_code == 6
    assert "NaN" in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["room"]


def test_weights_that_overflow_on_the_cpu_are_refused(stack):
    model = AHDRNet(tiny())
    torch.nn.init.constant_(model.output[-1].bias, 1e4)
    with pytest.raises(InputError, match="--weights"):
        render(stack, LoadedNetwork(model, CPU))


def test_mps_is_used_by_one_thread_at_a_time_and_never_channels_last(stack, gpu):
    locked, contiguous, model = [], [], random_network(tiny(shrink=2))
    expected = render(stack, LoadedNetwork(model, CPU))
    gpu.on_upload = lambda _: locked.append(loaded._TURN.locked())
    gpu.on_convolution = lambda *tensors: contiguous.extend(t.is_contiguous() for t in tensors)
    runner = LoadedNetwork(model, MPS)
    locked.clear()
    np.testing.assert_allclose(render(stack, runner), expected, rtol=1e-3, atol=1e-5)
    assert locked and all(locked)
    assert contiguous and all(contiguous)


def test_mps_gets_small_tiles_before_it_refuses_any(gpu):
    widths, architecture = [], tiny(head="direct")
    gpu.on_convolution = lambda features, _: widths.append(features.shape[3])
    render(
        stack_of(make_bracket(size=(24, 1000))), LoadedNetwork(random_network(architecture), MPS)
    )
    assert 400 < max(widths) < 600


def test_training_on_mps_moves_the_weights_as_on_the_cpu(gpu):
    gpu.present = {"mps"}  # An optimiser would turn to a real CUDA driver.
    shot, states = make_bracket(size=(32, 32), moving=True), []
    batch = Batch(*inputs_of(shot), torch.from_numpy(shot.truth).permute(2, 0, 1)[None])
    for device in (CPU, MPS):
        model = devices.place(random_network(tiny()), device)
        optimiser = Optimiser(model, trained=False, pixels=1024)
        objective.loss(model, batch).backward()
        optimiser.step(100, 0)
        states.append(model.merge.weight.detach() - random_network(tiny()).merge.weight.detach())
    assert (states[1] - states[0]).norm() < 0.1 * states[0].norm()


@pytest.fixture
def triton(monkeypatch, caplog):
    """Stand in for the module of Triton's kernels, with blocks that do `forward`."""
    caplog.set_level(logging.INFO, "hdrmerge")
    monkeypatch.setattr(devices, "can_compile", lambda device: device == CUDA)

    def install(forward):
        class FusedDenseBlock(torch.nn.Module):
            def __init__(self, block):
                super().__init__()
                self.block = block

            def forward(self, features):
                return forward(self.block, features)

        module = forward and types.SimpleNamespace(CHUNK=4, FusedDenseBlock=FusedDenseBlock)
        monkeypatch.setitem(sys.modules, "hdrmerge.network.fused", module)

    return install


@pytest.mark.parametrize(
    "forward",
    [None, raising(OSError("Python.h: No such file")), lambda _, features: features],
    ids=["no import", "no build", "wrong results"],
)
def test_plain_layers_run_where_triton_fails(stack, triton, caplog, forward):
    triton(forward)
    model = random_network(tiny())
    assert_merges_as_the_cpu_does(stack, LoadedNetwork(model, CUDA), model)
    assert "plain torch layers run" in caplog.text


def test_tritons_blocks_run_where_they_work(stack, triton):
    widths = []
    triton(lambda block, f: widths.append(f.shape[3]) or DenseBlock.forward(block, f))
    model = random_network(tiny())
    assert_merges_as_the_cpu_does(stack, LoadedNetwork(model, CUDA), model)
    assert max(widths) > 100


def test_training_is_not_compiled_where_triton_fails(triton, monkeypatch):
    monkeypatch.setattr(torch, "compile", lambda *_, **__: raising(RuntimeError("gcc failed")))
    assert devices.compiled(objective.loss, CUDA) is objective.loss
