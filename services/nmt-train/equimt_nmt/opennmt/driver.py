"""One rank of OpenNMT-py training: `python driver.py DIRECTORY RANK`. It cannot import equimt.

The model, data loader, loss, optimiser and loop are OpenNMT-py's. This script replaces its report manager, which
is called after each step, and serves the engine's requests there, as JSON lines on stdin and stdout. OpenNMT-py's
checkpoints are pickles, so they are never written or read.
"""

import json
import os
import signal
import sys
from pathlib import Path
from typing import Any, TextIO

import onmt.utils.distributed
import torch
from onmt.inputters import build_vocab
from onmt.inputters.dynamic_iterator import build_dynamic_dataset_iter
from onmt.model_builder import build_model
from onmt.opts import train_opts
from onmt.train_single import configure_process
from onmt.trainer import build_trainer
from onmt.utils import Optimizer, Statistics
from onmt.utils.parse import ArgumentParser
from safetensors.torch import load_file, save_file
from torch import Tensor, distributed

UNREACHABLE_STEP = 2**62


def read_options(path: Path) -> Any:
    """Parse and validate the OpenNMT-py configuration file at `path`."""
    parser = ArgumentParser()
    train_opts(parser)
    options = parser.parse_args(["-config", str(path)])
    parser.validate_train_opts(options)
    parser.update_model_opts(options)
    parser.validate_model_opts(options)
    parser.validate_prepare_opts(options)
    return options


def load_model(options: Any, weights_path: Path, device: int) -> tuple[Any, dict[str, Any]]:
    """Return the model of `options` on `device` and its vocabularies.

    Weights absent from `weights_path` are randomly initialised.
    """
    vocabularies = build_vocab(options, {"src": [], "tgt": []})
    model = build_model(options, options, vocabularies, None, device)
    for name, weight in load_file(weights_path).items():
        model.get_parameter(name).data.copy_(weight)
    return model, vocabularies


class RankWorker:
    """The OpenNMT-py trainer of one `rank`, configured by the files in `directory`."""

    def __init__(self, directory: Path, rank: int, response_stream: TextIO) -> None:
        options, plan = (
            read_options(directory / "config.yaml"),
            json.loads((directory / "plan.json").read_bytes()),
        )
        device = rank if options.gpu_ranks else -1
        configure_process(options, device)
        self._options, self._response_stream, self._loss_sum = options, response_stream, 0.0
        self._model, vocabularies = load_model(options, Path(plan["weights"]), device)
        optimizer = Optimizer.from_opt(self._model, options)
        self._adam = optimizer._optimizer
        optimizer.load_state_dict(dict.fromkeys(("training_step", "decay_step"), plan["step"] + 1))
        if plan["optimizer"]:
            self._restore_optimizer(plan["optimizer"])
        if learning_rates := plan["rates"]:
            optimizer.learning_rate = lambda: learning_rates[
                min(optimizer.training_step, len(learning_rates)) - 1
            ]
        if plan["weight_decay"]:
            _add_weight_decay(self._adam, self._model, plan["weight_decay"])

        self._trainer = trainer = build_trainer(options, device, self._model, vocabularies, optimizer)
        trainer.report_manager = self
        # OpenNMT-py reports the label-smoothed loss, but the loss curves use the negative log-likelihood.
        trainer.valid_loss.criterion.label_smoothing = 0.0
        trainer.train_loss.criterion.register_forward_hook(self._accumulate_loss)
        if options.world_size > 1:
            _initialize_process_group(directory, rank, options)
            trainer.n_gpu = options.world_size

        torch.manual_seed(options.seed + plan["step"] * options.world_size + rank)  # for dropout
        shard_options = {"stride": options.world_size, "offset": rank, "device_id": device}
        self._batches = build_dynamic_dataset_iter(options, {}, vocabularies, task="train", **shard_options)
        options.num_workers = 0
        self._dev_batches = build_dynamic_dataset_iter(
            options, {}, vocabularies, task="valid", device_id=device
        )

    def train(self) -> None:
        """Run OpenNMT-py's training loop until stdin is closed."""
        self._trainer.train(self._batches, UNREACHABLE_STEP, valid_steps=UNREACHABLE_STEP)

    def report_training(self, step: int, *report_arguments: Any, multigpu: bool) -> Any:
        """Report the step's statistics, then serve requests until `resume`. Exit when stdin is closed.

        The last of `report_arguments` has the statistics. `multigpu` is ignored.
        """
        statistics = report_arguments[-1]
        self._send_response(
            {
                "tokens": statistics.n_words,
                "likelihood": float(self._loss_sum),
                # On a GPU out-of-memory error, OpenNMT-py skips the batch and continues.
                "dropped": self._trainer.accum_count - statistics.n_batchs,
            }
        )
        self._loss_sum = 0.0
        for line in sys.stdin:
            request, *arguments = json.loads(line)
            if request == "resume":
                return Statistics()
            self._send_response(getattr(self, request)(*arguments))
        sys.exit()

    def compute_dev_loss(self) -> float:
        """Return the mean negative log-likelihood per target token on the validation set."""
        return self._trainer.validate(self._dev_batches).xent()

    def save_weights(self, path: str) -> None:
        """Write the model's parameters to `path` as safetensors."""
        save_file({name: weight.cpu().clone() for name, weight in self._model.named_parameters()}, path)

    def save_optimizer(self, path: str) -> None:
        """Write Adam's state to `path` as safetensors."""
        state = self._adam.state_dict()["state"]
        save_file({f"{index}/{key}": value for index in state for key, value in state[index].items()}, path)

    def _restore_optimizer(self, path: str) -> None:
        state: dict[int, dict[str, Tensor]] = {}
        for name, value in load_file(path).items():
            index, key = name.split("/")
            state.setdefault(int(index), {})[key] = value.clone()
        self._adam.load_state_dict(self._adam.state_dict() | {"state": state})

    def _accumulate_loss(self, criterion: Any, inputs: tuple[Tensor, Tensor], loss: Tensor) -> None:
        self._loss_sum += torch.nn.functional.cross_entropy(  # type: ignore[assignment]
            inputs[0].detach(), inputs[1], ignore_index=criterion.ignore_index, reduction="sum"
        )

    def _send_response(self, response: Any) -> None:
        print(json.dumps(response), file=self._response_stream, flush=True)


def _add_weight_decay(adam: Any, model: Any, decay: float) -> None:
    """Register a hook on `adam` that applies decoupled weight `decay` to the layer matrices of `model`."""
    parameters = [*model.encoder.named_parameters(), *model.decoder.named_parameters()]
    matrices = [weight.data for name, weight in parameters if weight.ndim == 2 and "embeddings" not in name]

    def apply_decay(*_: Any) -> None:
        for matrix in matrices:
            matrix.mul_(1 - adam.param_groups[0]["lr"] * decay)

    adam.register_step_pre_hook(apply_decay)


def _initialize_process_group(directory: Path, rank: int, options: Any) -> None:
    """Use a file rendezvous in `directory`, because two variants on one machine would conflict on a TCP port."""
    backend, device = ("nccl", "cuda") if options.gpu_ranks else ("gloo", "cpu")
    distributed.init_process_group(
        backend, (directory / "ranks").as_uri(), rank=rank, world_size=options.world_size
    )

    def all_reduce_count(token_count: int) -> list[float]:
        total = torch.tensor([token_count], device=device)
        distributed.all_reduce(total)
        return total.tolist()

    # OpenNMT-py only sums this list, and its all_gather_list requires a GPU.
    onmt.utils.distributed.all_gather_list = all_reduce_count


if __name__ == "__main__":
    # A scheduler may signal every process of a job, and this one must survive to write the checkpoint.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    response_stream = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # redirect OpenNMT-py's stdout to the log
    torch.set_flush_denormal(True)  # Adam's moments for rare tokens decay to denormals, which are slow
    RankWorker(Path(sys.argv[1]), int(sys.argv[2]), response_stream).train()
