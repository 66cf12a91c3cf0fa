"""What runs inside a model's process: `load` once, and then `score` for each pair of texts.

This is the only file that needs the extra `local`, and it imports the extra only when called.
"""

import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pi_web_research.concurrency.processes import report_progress

Role = Literal["judge", "reranker"]

# No other file is fetched or opened, so a model's repository cannot bring code or a pickle.
_FILES = ("config.json", "tokenizer.json", "model.safetensors")
_CARD = "README.md"
# Progress is shown only for a file this large, the weights. A small file would look like all of it.
_SHOWN_FROM_BYTES = 20e6
# A reranker reads a passage's opening, which says what it is about, at a fraction of the cost.
_MAX_TOKENS = {"judge": 512, "reranker": 256}
_WINDOW_OVERLAP = 64
# Names, code and short queries leave the language in doubt, so a text counts as foreign only when
# another language is so many times likelier than any that the model knows.
_FOREIGN_ODDS = 30


class Score(NamedTuple):
    """What a model made of two texts."""

    value: float | str
    """A number, or why there is none, in words that fit after "the model"."""
    seconds: float
    """Of CPU time."""
    contradiction: float = 0.0
    """From a judge whose model has that label: the probability that the premise says otherwise."""


class DownloadProgress(NamedTuple):
    text: str | None
    """Such as "12 of 880 MB"; `None` once the download is over."""
    partial_files: list[Path]
    """What is left behind if the process is killed now."""


class UnusableError(Exception):
    """The message says what is wrong with the model, and what mends it."""


class Scorer:
    """A sequence classifier that reads two texts together."""

    def __init__(self, role: Role, folder: Path) -> None:
        import torch
        from py3langid.langid import MODEL_FILE, LanguageIdentifier
        from tokenizers import Tokenizer
        from transformers import AutoModelForSequenceClassification

        self._is_judge = role == "judge"
        # Half precision is several times faster on a CPU that has it, and far slower on others.
        is_halved = self._is_judge and torch.cpu.get_capabilities().get("avx512_bf16")
        dtype = torch.bfloat16 if is_halved else torch.float32
        self._model, loading = AutoModelForSequenceClassification.from_pretrained(
            folder, dtype=dtype, trust_remote_code=False, output_loading_info=True
        )
        self._model.requires_grad_(False)
        labels = [label.lower() for _, label in sorted(self._model.config.id2label.items())]
        fits = "entailment" in labels if self._is_judge else len(labels) == 1
        if loading["missing_keys"] or not fits:
            kind = "a label `entailment`" if self._is_judge else "one output"
            raise UnusableError(f"is not a classifier with {kind}; name another model")
        self._labels = labels
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        if self._is_judge:
            self._tokenizer.enable_truncation(
                _MAX_TOKENS[role], stride=_WINDOW_OVERLAP, strategy="only_first"
            )
        else:
            self._tokenizer.enable_truncation(_MAX_TOKENS[role])
            # More threads would spend its allowance of CPU time on waiting for each other.
            torch.set_num_threads(1)
        self._languages = _languages(folder / _CARD)
        self._identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)

    def score(self, first: str, second: str) -> tuple[float | str, float]:
        """For a premise and a statement, the probabilities of entailment and contradiction in the
        premise's best window. For a query and a passage, a relevance. Or why it gives no score.
        """
        if not (self._knows(first) and self._knows(second)):
            return f"knows no language but {', '.join(self._languages)}", 0.0
        # Half of a window is kept for the premise.
        if self._is_judge and len(self._tokenizer.encode(second)) > _MAX_TOKENS["judge"] // 2:
            return "cannot read so long a statement", 0.0
        encoding = self._tokenizer.encode(first, second)
        if not self._is_judge:
            return float(self._logits(encoding)[0]), 0.0
        windows = (self._logits(each).softmax(0) for each in [encoding, *encoding.overflowing])
        by_label = (dict(zip(self._labels, each.tolist(), strict=True)) for each in windows)
        return max((each["entailment"], each.get("contradiction", 0.0)) for each in by_label)

    def _logits(self, encoding: Any) -> Any:
        import torch

        inputs = {"input_ids": torch.tensor([encoding.ids])}
        if getattr(self._model.config, "type_vocab_size", 0) > 1:
            inputs["token_type_ids"] = torch.tensor([encoding.type_ids])
        return self._model(**inputs).logits[0].float()

    def _knows(self, text: str) -> bool:
        if self._languages == ["multilingual"]:
            return True
        # "Gabriel García Márquez won" looks Spanish until the names are gone.
        plain = [word for n, word in enumerate(text.split()) if not (n and word.istitle())]
        return self._looks_known(text) or self._looks_known(" ".join(plain))

    def _looks_known(self, text: str) -> bool:
        likely = dict(self._identifier.rank(text))
        known = max(likely.get(code, 0) for code in self._languages)
        return bool(known * _FOREIGN_ODDS >= max(likely.values()))


def _languages(card: Path) -> list[str]:
    """What the model card lists, or else English."""
    from huggingface_hub import metadata_load

    listed = (metadata_load(card) or {}).get("language") if card.is_file() else None
    return [listed] if isinstance(listed, str) else listed or ["en"]


def _folder(name: str) -> Path:
    """Where the model's files are. The hub is asked only for one that its cache lacks."""
    from huggingface_hub import errors, is_offline_mode, snapshot_download

    if (folder := Path(name).expanduser()).is_dir():
        return folder
    try:
        with suppress(errors.LocalEntryNotFoundError):
            folder = Path(snapshot_download(name, allow_patterns=[*_FILES], local_files_only=True))
            if not _lacking(folder):
                return folder
        if is_offline_mode():
            raise UnusableError(f"is not on this machine; when online, run `hf download {name}`")
        return _download(name)
    except errors.HFValidationError:
        raise UnusableError("is neither a folder nor a name on the hub; correct it") from None
    except UnusableError:
        raise
    except Exception as error:  # Its message may quote a proxy's password.
        raise UnusableError(
            f"could not be downloaded ({type(error).__name__}); "
            f"check its name, and run `hf download {name}`"
        ) from None


def _download(name: str) -> Path:
    from huggingface_hub import errors, hf_hub_download

    report_progress(DownloadProgress("starting", []))
    with suppress(errors.RemoteEntryNotFoundError):
        hf_hub_download(name, _CARD)
    folder = None
    for file in _FILES:
        try:
            folder = Path(hf_hub_download(name, file, tqdm_class=_progress_bar(folder))).parent
        except errors.RemoteEntryNotFoundError:
            raise UnusableError(f"has no {file}; name another model") from None
    report_progress(DownloadProgress(None, []))
    assert folder
    return folder


def _lacking(folder: Path) -> list[str]:
    return [name for name in _FILES if not (folder / name).is_file()]


def _progress_bar(snapshot: Path | None) -> Any:
    """A tqdm class that reports to the parent. `snapshot` holds the files that came before."""
    from tqdm import tqdm

    def display(bar: Any, *_: object, **__: object) -> None:
        if snapshot and bar.unit == "B" and (bar.total or 0) >= _SHOWN_FROM_BYTES:
            # The hub's client holds the file's lock by now, so no other process is writing these.
            partial_files = list(snapshot.parents[1].glob("blobs/*.incomplete"))
            text = f"{bar.n / 1e6:.0f} of {bar.total / 1e6:.0f} MB"
            report_progress(DownloadProgress(text, partial_files))

    return type("Bar", (tqdm,), {"display": display})


_scorer: Scorer


def load(role: Role, name: str) -> str | None:
    """Load this process's model. Returns why it cannot be used, if so."""
    global _scorer
    try:
        folder = _folder(name)
        if lacking := _lacking(folder):
            return f"has no {' or '.join(lacking)}; name another model"
        _scorer = Scorer(role, folder)
    except UnusableError as error:
        return str(error)
    except Exception as error:
        return f"could not be loaded ({type(error).__name__}: {error})"
    return None


def score(first: str, second: str) -> Score:
    """Score two texts with the model that was loaded."""
    start = time.process_time()
    # A tokenizer refuses lone surrogates.
    texts = (text.encode(errors="replace").decode() for text in (first, second))
    value, contradiction = _scorer.score(*texts)
    return Score(value, time.process_time() - start, contradiction)
