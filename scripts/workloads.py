"""Writes the shipped workloads and workloads/needs.json, from the settings of each architecture.

Every model is built on the meta device, so nothing is downloaded and nothing is computed.

Usage: workloads.py FOLDER [NAME...], with build/share/opconform/python on PYTHONPATH
"""

import json
import sys
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import opconform.torch
import torch
import transformers

Step = Callable[[], object]

LLAMA_8B = {
    "vocab_size": 128256,
    "hidden_size": 4096,
    "intermediate_size": 14336,
    "num_hidden_layers": 32,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "rms_norm_eps": 1e-5,
    "max_position_embeddings": 8192,
}
QWEN3_30B_A3B = {
    "vocab_size": 151936,
    "hidden_size": 2048,
    "moe_intermediate_size": 768,
    "num_hidden_layers": 48,
    "num_attention_heads": 32,
    "num_key_value_heads": 4,
    "head_dim": 128,
    "num_experts": 128,
    "num_experts_per_tok": 8,
    "norm_topk_prob": True,
}
WHISPER_SMALL = {
    "d_model": 768,
    **{f"{half}_layers": 12 for half in ("encoder", "decoder")},
    **{f"{half}_attention_heads": 12 for half in ("encoder", "decoder")},
    **{f"{half}_ffn_dim": 3072 for half in ("encoder", "decoder")},
}


def built(kind: str, dtype: torch.dtype, **settings: Any) -> Any:
    model_class = getattr(transformers, kind)
    return model_class._from_config(model_class.config_class(**settings), dtype=dtype).eval()


def tokens(*shape: int) -> torch.Tensor:
    return torch.empty(shape, dtype=torch.int64)


def inferring(model: Any, *inputs: Any, **keywords: Any) -> Step:
    return torch.no_grad()(lambda: model(*inputs, **keywords))


def training(model: Any, optimizer: torch.optim.Optimizer, **inputs: Any) -> Step:
    def step() -> None:
        model.train()(**inputs).loss.backward()
        optimizer.step()

    return step


def decoding(model: Any, prompt: int, steps: int) -> Step:
    """The prompt goes through the model before anything is recorded."""
    with torch.no_grad():
        cache = model(tokens(1, prompt), logits_to_keep=1).cache
    return torch.no_grad()(
        lambda: [model(tokens(1, 1), cache=cache).logits.argmax(-1) for _ in range(steps)]
    )


def llama() -> Any:
    return built("LlamaForCausalLM", torch.bfloat16, **LLAMA_8B)


def llama_training() -> Step:
    model = llama()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5)
    return training(model, optimizer, input_ids=tokens(1, 512), labels=tokens(1, 512))


def mixture_of_experts() -> Step:
    model = built("Qwen3MoeForCausalLM", torch.bfloat16, **QWEN3_30B_A3B)
    return inferring(model, tokens(1, 32), logits_to_keep=1)


def mamba() -> Step:
    model = built("MambaForCausalLM", torch.float32, hidden_size=768, num_hidden_layers=24)
    return inferring(model, tokens(1, 64), use_cache=False, logits_to_keep=1)


def whisper() -> Step:
    model = built("WhisperForConditionalGeneration", torch.float16, **WHISPER_SMALL)
    return inferring(model, torch.empty(1, 80, 3000).half(), decoder_input_ids=tokens(1, 4))


def bert() -> Step:
    return inferring(built("BertModel", torch.float32), tokens(8, 128))


def vit() -> Step:
    model = built("ViTForImageClassification", torch.float32, num_labels=1000)
    return inferring(model, torch.empty(8, 3, 224, 224))


def resnet() -> Any:
    return built("ResNetForImageClassification", torch.float32, num_labels=1000)


def resnet_training() -> Step:
    model = resnet()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
    return training(model, optimizer, pixel_values=torch.empty(2, 3, 224, 224), labels=tokens(2))


def diffusion_unet() -> Step:
    import diffusers

    model = diffusers.UNet2DConditionModel(sample_size=64, cross_attention_dim=768).half()
    latents, text = torch.empty(2, 4, 64, 64).half(), torch.empty(2, 77, 768).half()
    return inferring(model.eval(), latents, tokens(2), text)


WORKLOADS: dict[str, Callable[[], Step]] = {
    "llama-8b-prefill": lambda: inferring(llama(), tokens(1, 512), logits_to_keep=1),
    "llama-8b-decode": lambda: decoding(llama(), prompt=1000, steps=2),
    "llama-8b-train": llama_training,
    "moe-30b": mixture_of_experts,
    "mamba-130m": mamba,
    "whisper-small": whisper,
    "bert-base": bert,
    "vit-base": vit,
    "resnet-50": lambda: inferring(resnet(), torch.empty(8, 3, 224, 224)),
    "resnet-50-train": resnet_training,
    "diffusion-unet": diffusion_unet,
}


def needs_text(folder: Path) -> str:
    """For each op and direction, its share of the calls of each workload that has it."""
    files = sorted(folder.glob("*.json"))
    ops: Any = defaultdict(lambda: defaultdict(dict))
    for file in files:
        counts: Counter[tuple[str, str]] = Counter()
        for call in json.loads(file.read_bytes())["calls"]:
            counts[call["op"], call.get("direction", "forward")] += call["count"]
        for (op, direction), count in counts.items():
            ops[op][direction][file.stem] = float(f"{count / counts.total():.2g}")
    lines = ",\n".join(f"{json.dumps(op)}: {json.dumps(ops[op])}" for op in sorted(ops))
    return f'{{"workloads": {json.dumps([file.stem for file in files])}, "ops": {{\n{lines}\n}}}}\n'


def main(folder: Path, names: list[str]) -> None:
    for name in names or WORKLOADS:
        with torch.device("meta"):
            step = WORKLOADS[name]()
        with opconform.torch.record(folder / "models" / f"{name}.json"), torch.device("meta"):
            step()
    (folder / "needs.json").write_text(needs_text(folder / "models"))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
