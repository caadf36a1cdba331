"""A published model goes from its script to a verdict in two commands."""

import huggingface_hub
import pytest
from tracing import calls_of, traced

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SCRIPT = f"""
    from transformers import AutoModelForCausalLM, AutoTokenizer

    model = AutoModelForCausalLM.from_pretrained("{MODEL}")
    prompt = AutoTokenizer.from_pretrained("{MODEL}")("The capital of France", return_tensors="pt")
    model.generate(**prompt, min_new_tokens=3, max_new_tokens=3, do_sample=True, top_p=0.9)
    """


@pytest.fixture
def downloaded():
    try:
        huggingface_hub.hf_hub_download(MODEL, "model.safetensors")
    except (OSError, huggingface_hub.errors.HfHubHTTPError) as error:
        pytest.skip(f"{MODEL} cannot be downloaded: {error}")


def test_every_call_of_a_language_model_is_judged(downloaded, tmp_path, run_device):
    workload = traced(tmp_path, SCRIPT, "--with-data")
    assert calls_of(workload, "attention")
    assert calls_of(workload, "multinomial")
    run = run_device("cpu", "--device", "torch", "--workload", "w.json", "--tier", "standard")
    run.assert_exits(0)
    answers = run.report["workloads"][0]["answers"]
    assert [(answer["device"], answer["next"]) for answer in answers] == [
        ("cpu", []),
        ("torch", []),
    ]
    assert all(answer["total"]["calls"] > 3000 for answer in answers)
