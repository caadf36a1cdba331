"""Reductions, scans and orders."""

from onnx_translation.calls import TRANSLATIONS, call, need, scalar, translates, with_outputs


def reduction(op, over_nothing=True, **more):
    def translate(x, axes=(), keepdims=1, noop_with_empty_axes=0):
        need(len(axes) or not noop_with_empty_axes, "we leave an empty list of axes open")
        need(over_nothing or all(x.shape[axis] for axis in axes), "ours refuses an empty row")
        name = {"max": "any", "min": "all"}.get(op, op) if x.dtype == bool else op
        return call(name, x, axes=[*map(int, axes)] or None, keepdims=bool(keepdims), **more)

    return translate


def position(op):
    def translate(x, axis=0, keepdims=1, select_last_index=0):
        need(not select_last_index, "ours gives the first of tied positions")
        return call(op, x, axis=axis, keepdims=bool(keepdims))

    return translate


def scan(op):
    return lambda x, axis, exclusive=0, reverse=0: call(
        op, x, axis=scalar(axis), exclusive=bool(exclusive), reverse=bool(reverse)
    )


def over_planes(op, **more):
    return lambda x: call(op, x, axes=list(range(2, x.ndim)), keepdims=True, **more)


TRANSLATIONS |= {
    "ReduceSum": reduction("sum"),
    "ReduceMean": reduction("mean"),
    "ReduceProd": reduction("prod"),
    "ReduceMax": reduction("max", over_nothing=False),
    "ReduceMin": reduction("min", over_nothing=False),
    "ReduceLogSumExp": reduction("logsumexp"),
    "ReduceL1": reduction("vector_norm", ord=1),
    "ReduceL2": reduction("vector_norm", ord=2),
    "GlobalMaxPool": over_planes("max"),
    "ArgMax": position("argmax"),
    "ArgMin": position("argmin"),
    "CumSum": scan("cumsum"),
    "CumProd": scan("cumprod"),
    "TopK": lambda x, k, axis=-1, largest=1, sorted=1: with_outputs(
        call("topk", x, k=scalar(k), axis=axis, largest=bool(largest)), list
    ),
}


@translates("Unique")
def unique(x, sorted=1, axis=None):
    need(sorted and axis is None, "ours sorts the flattened input")

    def outputs(all_four):
        need(len(all_four) == 4, "the node leaves outputs out")
        values, _, inverse, counts = all_four
        return [values, inverse.reshape(x.shape), counts]

    return with_outputs(call("unique", x), outputs)
