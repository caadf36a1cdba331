"""What a Python device's functions are given, and that right answers pass."""

import json

import pytest

pytestmark = pytest.mark.usefixtures("without_ml_dtypes")

ATAN = """
    device = opconform.Device("mine")

    @device.forward("atan", dtypes=["float32", "float64"])
    def atan(x):
        return np.arctan(x)

    @device.backward("atan", dtypes=["float32"])
    def atan_backward(grads, inputs, outputs):
        (x,) = inputs
        return (grads[0] / (1 + x * x),)
"""

PRINTS_LAYOUTS = """
    device = opconform.Device("mine", dense=opconform.options["dense"] == "yes")

    @device.forward("abs", dtypes=["float32"])
    def absolute(x):
        assert type(x) is np.ndarray and x.flags.writeable
        if x.size > 1:
            if min(x.strides) < 0: print("negative")
            if min(x.strides) == 0: print("zero")
            if not x.flags.c_contiguous: print("strided")
            if x.ctypes.data % 64: print("unaligned")
        return np.abs(x)
"""


def cells_of(run):
    return {(c["op"], c["dtype"], c["direction"], c["mode"]) for c in run.report["cells"]}


def printed_words(run):
    return {word for case in run.cases for word in case.get("output", "").split()}


def test_a_device_claims_just_what_is_registered(run_source, tmp_path):
    run = run_source(ATAN)
    run.assert_passes()
    assert run.report["devices"][0]["name"] == "mine"
    assert cells_of(run) == {
        ("atan", "float32", "forward", "eager"),
        ("atan", "float64", "forward", "eager"),
        ("atan", "float32", "backward", "eager"),
    }
    assert all("output_guards" in cell["checks_off"] for cell in run.report["cells"])
    assert not (tmp_path / "__pycache__").exists()


def test_inputs_have_the_strides_and_alignment_of_the_case(run_source):
    run = run_source(PRINTS_LAYOUTS, "--tier", "standard", options=":dense=no")
    run.assert_passes()
    assert printed_words(run) == {"negative", "zero", "strided", "unaligned"}


def test_a_dense_device_gets_dense_aligned_inputs(run_source):
    run = run_source(PRINTS_LAYOUTS, "--tier", "standard", options=":dense=yes")
    run.assert_passes()
    assert printed_words(run) == set()


@pytest.mark.needs_ml_dtypes
def test_attributes_are_plain_values(run_source):
    run = run_source("""
        device = opconform.Device("mine")

        @device.forward("sum", dtypes=["int32"])
        def total(x, *, axes, keepdims):
            assert type(keepdims) is bool and (axes is None or type(axes) is list)
            axis = None if axes is None or x.ndim == 0 else tuple(axes)
            return x.sum(axis, dtype=x.dtype, keepdims=keepdims)

        @device.forward("elu", dtypes=["float64"])
        def elu(x, *, alpha):
            assert type(alpha) is float
            return np.where(x > 0, x, alpha * np.expm1(x))

        @device.forward("cast", dtypes=["int8"])
        def cast(x, *, to):
            assert type(to) is str
            return x.astype(to)
    """)
    run.assert_passes()
    assert len(run.report["cells"]) == 3


@pytest.mark.needs_ml_dtypes
def test_a_variadic_input_and_its_gradient_are_lists(run_source):
    run = run_source("""
        device = opconform.Device("mine")

        @device.forward("concat", dtypes=["float32", "bfloat16", "float8_e5m2", "bool"])
        def concat(xs, axis):
            assert type(xs) is list
            return np.concatenate(xs, axis)

        @device.backward("concat", dtypes=["float32"])
        def concat_backward(grads, inputs, outputs, axis):
            (xs,) = inputs
            ends = np.cumsum([x.shape[axis] for x in xs])
            return (np.split(grads[0], ends[:-1], axis),)
    """)
    run.assert_passes()
    assert len(run.report["cells"]) == 5


def test_an_absent_optional_input_is_none(run_source):
    run = run_source("""
        device = opconform.Device("mine")

        @device.forward("layer_norm", dtypes=["float32"], min_rank=1, min_extent=1)
        def layer_norm(x, weight, bias, axis, epsilon):
            print("absent" if bias is None else "present")
            axes = tuple(range(axis % x.ndim, x.ndim))
            y = x.astype("float64")
            y = (y - y.mean(axes, keepdims=True)) / np.sqrt(y.var(axes, keepdims=True) + epsilon)
            y = y * (1 if weight is None else weight) + (0 if bias is None else bias)
            return y.astype(x.dtype)
    """)
    run.assert_passes()
    assert {"absent", "present"} <= printed_words(run)


def test_several_outputs_and_an_output_without_gradient(run_source):
    run = run_source("""
        device = opconform.Device("mine")

        @device.forward("topk", dtypes=["float32"], min_rank=1)
        def topk(x, k, axis, largest):
            order = np.argsort(x, axis)
            indices = (np.flip(order, axis) if largest else order).take(np.arange(k), axis)
            return np.take_along_axis(x, indices, axis), indices

        @device.backward("topk", dtypes=["float32"], min_rank=1, wanted=True)
        def topk_backward(grads, inputs, outputs, wanted, k, axis, largest):
            assert grads[1] is None and wanted == (True,)
            gradient = np.zeros(inputs[0].shape, "float32")
            np.put_along_axis(gradient, outputs[1], grads[0], axis)
            return (gradient,)
    """)
    run.assert_passes()


def test_out_arrays_are_guarded_and_may_be_in_place(run_source):
    run = run_source(
        """
        device = opconform.Device("mine", layouts=["strided", "in_place"])

        @device.forward("mul", dtypes=["float32"], out=True)
        def mul(x, y, out):
            if np.shares_memory(out[0], x): print("in_place")
            np.multiply(x, y, out=out[0])

        @device.backward("exp", dtypes=["float32"], out=True)
        def exp_backward(grads, inputs, outputs, out):
            out[0][...] = grads[0] * outputs[0]
        """,
        *("--tier", "standard"),
    )
    run.assert_passes()
    assert "in_place" in printed_words(run)
    assert all(cell["checks_off"] == ["shape_inference"] for cell in run.report["cells"])


def test_graph_mode_compiles_without_data_and_executes_again(run_source):
    run = run_source("""
        device = opconform.Device("mine")

        @device.compile("transpose", dtypes=["float32"])
        def compile_transpose(x, perm):
            assert isinstance(x, opconform.TensorType) and x.dtype == np.float32
            runs = []

            def execute(data):
                assert data.shape == x.shape
                if runs: print("again")
                runs.append(1)
                return data.transpose(perm)

            return execute

        @device.compile("exp", dtypes=["float32"], direction="backward")
        def compile_exp_backward(grads, inputs, outputs):
            return lambda grads, inputs, outputs: (grads[0] * outputs[0],)
    """)
    run.assert_passes()
    assert "again" in printed_words(run)
    assert cells_of(run) == {
        ("transpose", "float32", "forward", "graph"),
        ("exp", "float32", "backward", "graph"),
    }


def test_limits_select_the_cases(run_source):
    run = run_source(
        """
        device = opconform.Device("mine")

        @device.forward("gather", dtypes=["int8"], min_rank=1, max_rank=3, min_extent=1,
                        max_extent=100, operand_dtypes={"indices": ["int32"]},
                        attribute_values={"axis": [0, 1]})
        def gather(x, indices, axis):
            assert indices.dtype == np.int32 and axis in (0, 1)
            assert 1 <= x.ndim <= 3 and all(1 <= extent <= 100 for extent in x.shape)
            return x.take(indices, axis)
        """,
        *("--tier", "standard"),
    )
    run.assert_passes()


def test_a_relaxation_holds_unless_the_run_is_strict(run_source):
    source = """
        device = opconform.Device("mine")

        @device.forward("abs", dtypes=["float32"], relaxations=["flush_subnormals"])
        def absolute(x):
            return np.where(np.abs(x) < np.finfo("float32").tiny, np.float32(0), np.abs(x))
    """
    case = ("--case", "abs/float32/forward/x=1:data=1e-40")
    relaxed = run_source(source, *case)
    assert relaxed.status == 0 and relaxed.report["totals"]["relaxed"] == 1
    assert run_source(source, *case, "--strict").kinds == {"value"}


def test_options_reach_the_file_on_import(run_source):
    source = ATAN + "    device.version = __import__('json').dumps(opconform.options)"
    run = run_source(source, "--dtype", "float64", options=":speed=3,path=a=b")
    assert json.loads(run.report["devices"][0]["version"]) == {"speed": "3", "path": "a=b"}


SHARED = """
    import itertools, os, time
    from pathlib import Path

    workers = int(opconform.options["workers"])
    device = opconform.Device("mine", workers=workers)
    calls = itertools.count()

    @device.forward("size", dtypes=["int8", "int16", "int32", "int64"])
    def size(x):
        print(os.getpid())
        Path(f"{os.getpid()}.worker").touch()
        # The first call of a run is made alone. Later ones leave work for every worker.
        while next(calls) > 0 and len(list(Path().glob("*.worker"))) < workers:
            time.sleep(0.01)
        # Gives the other job a chance to ask for a worker while this one is taken.
        time.sleep(0.001)
        return np.int64(x.size)
"""


@pytest.mark.parametrize("workers", [1, 2])
def test_workers_share_the_device_only_if_it_says_so(run_source, workers):
    run = run_source(SHARED, "--jobs", "2", options=f":workers={workers}")
    run.assert_passes()
    assert len(printed_words(run)) == workers
