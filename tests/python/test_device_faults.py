"""Each way in which a Python device's function can go wrong is a finding that says how."""

import pytest

pytestmark = pytest.mark.usefixtures("without_ml_dtypes")

ONE_CASE = ("--case", "abs/float32/forward/x=3x4")


def absolute(body, terms=""):
    return f"""
        import os, sys, time
        device = opconform.Device("mine")

        @device.forward("abs", dtypes=["float32"], {terms})
        def absolute(x, out=None):
            {body}
    """


@pytest.mark.parametrize(
    ("body", "kind", "message"),
    [
        ("return np.abs(x) + 1", "value", "want"),
        ("return np.abs(x)[None]", "shape", "has shape [1, "),
        ("return np.abs(x).astype('float64')", "dtype", "is float64, want float32"),
        ("return np.abs(x).astype('complex64')", "dtype", "is complex64, want float32"),
        ("return np.abs(x), np.abs(x)", "shape", "which this call does not have"),
        ("y = np.abs(x); x += 1; return y", "input_modified", "x is read-only"),
        ("return x.astype(object)", "device_error", "the dtype object"),
        ("return [np.abs(x)]", "device_error", "but is a list; several outputs go in a tuple"),
        ("np.abs(x)", "device_error", "must be a NumPy array or scalar, but is None"),
        ("return 1.5", "device_error", "but is a float"),
        ("sys.exit(4)", "device_error", "SystemExit: 4"),
        ("raise ValueError('é' * 9000)", "device_error", "ValueError: éé"),
    ],
)
def test_a_wrong_function(run_source, body, kind, message):
    run_source(absolute(body), *ONE_CASE).assert_fails(kind, message)


def test_an_exception_comes_with_the_devices_own_frames(run_source):
    run = run_source(absolute("return {}['missing']"), *ONE_CASE)
    run.assert_fails("device_error", "KeyError: 'missing'\nTraceback")
    assert 'mine.py", line 9, in absolute' in run.messages
    assert "call.py" not in run.messages


def test_a_hang_times_out(run_source):
    run_source(absolute("time.sleep(60)"), *ONE_CASE, "--timeout", "0.3").assert_fails("timeout")


def test_the_run_goes_on_after_a_crash(run_source):
    run = run_source(absolute("return os.abort() if x.ndim == 0 else np.abs(x)"))
    run.assert_fails("crash", "SIGABRT")
    assert run.report["totals"]["pass"] > 20


def test_writing_past_out_is_caught(run_source):
    overrun = "np.lib.stride_tricks.as_strided(out[0], (x.size + 1,), (4,))[-1] = 0"
    run = run_source(absolute(f"np.abs(x, out=out[0]); {overrun}", "out=True"), *ONE_CASE)
    run.assert_fails("out_of_bounds", "past the end of out")


def test_leaving_out_unwritten_is_caught(run_source):
    run_source(absolute("return np.abs(x)", "out=True"), *ONE_CASE).assert_fails("unwritten")


def test_a_declined_case_is_counted_with_its_reason(run_source):
    decline = "if x.ndim == 0: raise opconform.Unsupported('no scalars')"
    run = run_source(absolute(f"{decline}\n            return np.abs(x)"))
    run.assert_passes()
    assert {c["message"] for c in run.cases if c["verdict"] == "unsupported"} == {"no scalars"}


@pytest.mark.parametrize(
    ("returned", "kind", "message"),
    [
        ("grads[0], -grads[0]", "value", "grad y"),
        ("grads[0], None", "unwritten", "the device gave no grad y"),
        ("(grads[0],)", "device_error", "a tuple of 2 gradients, one per input, but returned 1"),
        ("grads[0]", "device_error", "but returned a ndarray"),
    ],
)
def test_a_wrong_backward_function(run_source, returned, kind, message):
    source = f"""
        device = opconform.Device("mine")

        @device.backward("add", dtypes=["float32"])
        def add_backward(grads, inputs, outputs):
            return {returned}
    """
    run_source(source, "--case", "add/float32/backward/x=2/y=2").assert_fails(kind, message)


def test_a_compile_function_must_return_a_function(run_source):
    source = """
        device = opconform.Device("mine")
        device.compile("abs", dtypes=["float32"])(lambda x: None)
    """
    run_source(source, *ONE_CASE).assert_fails("device_error", "not the function to execute")


def test_invalid_calls_go_only_to_a_device_that_validates(run_source):
    source = """
        device = opconform.Device("mine", validates=opconform.options["validates"] == "yes")

        @device.forward("add", dtypes=["int32"])
        def add(x, y):
            try:
                return x + y
            except ValueError:
                if opconform.options["refuses"] == "yes":
                    raise
                return x
    """
    run_source(source, options=":validates=no,refuses=no").assert_passes()
    run_source(source, options=":validates=yes,refuses=yes").assert_passes()
    run_source(source, options=":validates=yes,refuses=no").assert_fails("accepted_invalid")


def test_a_function_that_lacks_an_attribute_is_told_the_convention(run_source):
    source = """
        device = opconform.Device("mine")
        device.forward("elu", dtypes=["float32"])(lambda x: x)
    """
    run = run_source(source, "--case", "elu/float32/forward/x=3")
    run.assert_fails("device_error", "'alpha'\nA function takes the inputs by position")
