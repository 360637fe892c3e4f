"""The methods: what each hands to the one blend, and what it does afterwards."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from hdrmerge.imaging.arrays import Floats
from hdrmerge.imaging.bracket import Bracket
from hdrmerge.imaging.response import Response
from hdrmerge.merging.render import Canvas, render
from hdrmerge.merging.stack import Stack
from hdrmerge.options import Options
from hdrmerge.runtime.libraries import require_torch


@dataclass(frozen=True)
class Method:
    stack: Callable[[Bracket, Response], Stack]
    render: Callable[[Stack], Floats]  # upright, and in Rec.709


def choose(options: Options) -> Method:
    """Return the method that `options` name. A network goes on loading in the background."""
    deghosted = partial(Stack.deghosted, keep_moment=options.reference is not None)
    if options.method == "ahdrnet":
        require_torch("--method ahdrnet")
        background = ThreadPoolExecutor(1)
        loading = background.submit(_load_correction, options)
        background.shutdown(wait=False)

        def stack(bracket: Bracket, response: Response) -> Stack:
            if loading.done():  # Weights that cannot be used are refused before the work.
                loading.result()
            return deghosted(bracket, response)

        return Method(stack, partial(_corrected, loading))
    return Method(Stack.still if options.method == "static" else deghosted, render)


def _load_correction(options: Options) -> Callable[[Canvas, Stack], None]:
    from hdrmerge.network import inference, loaded

    return partial(inference.correct, network=loaded.load_network(options.weights, options.device))


def _corrected(loading: Future[Callable[[Canvas, Stack], None]], stack: Stack) -> Floats:
    canvas = Canvas.of(stack)
    loading.result()(canvas, stack)
    return canvas.pixels
